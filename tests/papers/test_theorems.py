import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy
from synthetic import make_dataset

from attrveil.core.assessment import Assessment, Attack, Bounds, Estimate, Floors, Utility
from attrveil.papers.tradeoffs import theorems
from attrveil.papers.tradeoffs.protocol import theorem_columns


@st.composite
def worlds(draw):
    """P(a, y, z) for binary a and y, and a few codes z."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    codes = draw(st.integers(1, 5))
    return rng.dirichlet(np.full(4 * codes, draw(st.sampled_from([0.3, 1, 10])))).reshape(
        2, 2, codes
    )


@given(st.floats(1e-6, 0.499))
def test_the_exact_bound_inverts_the_binary_entropy(error):
    assert theorems.exact_error_bound(entropy([error, 1 - error], base=2)) == pytest.approx(
        error, abs=1e-9
    )


@given(worlds())
def test_theorem_3_1_holds_for_the_best_attacker(world):
    joint = world.sum(axis=1)
    bits = entropy(joint.ravel(), base=2) - entropy(joint.sum(axis=0), base=2)
    assert (
        theorems.error_bound(bits)
        <= theorems.exact_error_bound(bits)
        <= joint.min(axis=0).sum() + 1e-9
    )


@given(worlds())
def test_theorems_3_2_and_3_3_hold_for_the_best_predictor(world):
    given_a = world / world.sum(axis=(1, 2), keepdims=True)
    divergence = theorems.js_divergence(world.sum(axis=2))
    assert divergence == pytest.approx(jensenshannon(*given_a.sum(axis=2), base=2) ** 2, abs=1e-9)
    advantage = np.abs(np.subtract(*given_a.sum(axis=1))).sum() / 2
    joint_error = given_a.sum(axis=0).min(axis=0).sum()
    assert 2 - joint_error <= theorems.joint_accuracy_bound(divergence, advantage)
    bound = theorems.joint_error_bound(divergence, advantage)
    assert advantage > divergence if bound is None else joint_error >= bound


def test_values_by_hand():
    assert theorems.error_bound(0.75) == 0.125
    assert theorems.joint_accuracy_bound(0.3, 0.05) == pytest.approx(1.95)
    assert theorems.joint_error_bound(0.25, 0.01) == pytest.approx(0.08)


def test_an_estimate_is_flagged_when_beaten_and_a_certificate_takes_precedence():
    def columns(bounds):
        attack = Attack("mlp", Estimate(0.85, 0, 1), 0.85, {}, attack_advantage=Estimate(0.7, 0, 1))
        assessment = Assessment(
            "ok", attack, Floors(0.5), bounds, Utility(0.85, 0.9, 0.3, [], 0.85)
        )
        return theorem_columns(assessment, entropy=0.75, data=make_dataset())

    estimate = columns(Bounds())
    assert (estimate["theorem_3_1_beaten"], estimate["theorem_3_1_exact_beaten"]) == (False, True)
    certified = columns(Bounds(certified_advantage=0.8))
    assert (estimate["theorem_basis"], certified["theorem_basis"]) == ("estimate", "certified")
    assert certified["theorem_3_2"] - estimate["theorem_3_2"] == pytest.approx(0.1)

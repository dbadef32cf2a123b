"""Coverage, in worlds where the best attacker is known exactly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom

from attrveil import certify
from attrveil.certificates import bounds
from attrveil.certificates.bounds import fare_bound

TRIALS, DELTA = 400, 0.05
# A bound that fails at exactly the rate δ exceeds this in one simulation of a thousand.
ALLOWED = binom.ppf(0.999, TRIALS, DELTA)


class World:
    """A class, then an input given the class, then a code given the input."""

    def __init__(self, prior, inputs, rows, channel=None):
        self.prior, self.inputs, self.rows = np.array(prior), np.array(inputs), rows
        self.channel = channel
        joint = self.prior[:, None] * (self.inputs if channel is None else self.inputs @ channel)
        self.accuracy = joint.max(axis=0).sum()
        self.advantage = max(
            np.maximum(own / share - (joint.sum(axis=0) - own) / (1 - share), 0).sum()
            for own, share in zip(joint, self.prior, strict=True)
        )

    def sample(self, rng):
        joint = self.prior[:, None] * self.inputs
        a, x = np.divmod(rng.choice(joint.size, self.rows, p=joint.ravel()), joint.shape[1])
        return (x if self.channel is None else self.channel[x]), a

    def misses(self):
        rng = np.random.default_rng(1)
        found = [certify(*self.sample(rng), classes=len(self.prior)) for _ in range(TRIALS)]
        return {
            "advantage": sum(c.advantage < self.advantage - 1e-12 for c in found),
            "accuracy": sum(c.accuracy < self.accuracy - 1e-12 for c in found),
        }


def make_worlds():
    rng = np.random.default_rng(0)
    skewed = [[0.65, 0.35], [0.35, 0.65]]
    worlds = {
        "two codes": World([0.5, 0.5], skewed, 1000),
        "no leak": World([0.7, 0.3], [[0.5, 0.5]] * 2, 1000),
        "rare group": World([0.99, 0.01], skewed, 3000),
        "few rows": World([0.5, 0.5], skewed, 25),
        "a class that is often absent": World([0.5, 0.499, 0.001], [[1, 0], [1, 0], [0, 1]], 500),
        "one exposed class in 30": World([1 / 30] * 30, [[0.2, 0.8]] + [[0.9, 0.1]] * 29, 3000),
        "randomised": World([0.6, 0.4], skewed, 1000, np.array([[0.95, 0.05], [0.05, 0.95]])),
        "randomised, many codes": World(
            [0.2] * 5, rng.dirichlet([1] * 8, 5), 1500, rng.dirichlet([0.1] * 32, 8)
        ),
    }
    for classes, codes in product([2, 10, 100], [2, 16, 256]):
        inputs = rng.dirichlet([1] * codes, classes)
        worlds[f"{classes} classes, {codes} codes"] = World([1 / classes] * classes, inputs, 3000)
    return worlds


WORLDS = make_worlds()


@pytest.mark.parametrize("name", WORLDS)
def test_each_bound_fails_no_more_often_than_delta(name):
    assert max(WORLDS[name].misses().values()) <= ALLOWED


@pytest.mark.parametrize("name", ["two codes", "few rows", "randomised"])
def test_without_the_slack_the_same_check_fails(name, monkeypatch):
    monkeypatch.setattr(bounds, "slack", lambda group_rows, rows, delta: 0)
    monkeypatch.setattr(bounds, "upper_limit", lambda successes, rows, delta: successes / rows)
    assert min(WORLDS[name].misses().values()) > 2 * ALLOWED


def test_values_by_hand():
    codes = ["x"] * 300 + ["y"] * 100 + ["x"] * 50 + ["y"] * 50
    found = certify(codes, ["m"] * 400 + ["f"] * 100, confidence=0.9)
    assert found.advantage == pytest.approx(0.25 + np.sqrt(np.log(10) / 2 * (1 / 400 + 1 / 100)))
    assert found.accuracy == pytest.approx(beta.ppf(0.9, 401, 100))


@given(st.integers(0, 10**6))
def test_invariances(seed):
    codes, a = WORLDS["10 classes, 16 codes"].sample(np.random.default_rng(seed))
    found = certify(codes, a)
    assert certify(np.eye(16)[codes], a).advantage == pytest.approx(found.advantage)
    assert certify(pd.Series(-codes[::-1]), [f"c{v}" for v in a[::-1]]).accuracy == found.accuracy
    assert certify(codes // 2, a).advantage <= found.advantage + 1e-12
    assert certify(codes, a, confidence=0.99).accuracy > found.accuracy


def test_a_declared_class_without_rows_gets_no_promise():
    codes, a = np.zeros(2000), ["m", "f"] * 1000
    assert certify(codes, a).advantage < 0.06
    assert certify(codes, a, classes=3).advantage == 1
    assert certify(codes, a, classes=["m", "f", "x"]).advantage == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (([0, 1], [0, 1], 95), "between 0 and 1"),
        (([0, 1, 0], [0, 1]), "3 rows"),
        (([], []), "one value a row"),
        (([0, 1], [1, 1]), "one class only"),
        (([0, 1], [0, np.nan]), "sensitive has missing"),
        (([0, None], [0, 1]), "codes has missing"),
        (([0, 1], pd.Series([0, None], dtype="Int64")), "sensitive has missing"),
        (([[2.5, -1.5], [0, 1]], [0, 1]), "not probabilities"),
        (([["a"], ["b"]], [0, 1]), "must be numbers"),
        (([0, 1, 2], [0, 1, 2], 0.95, 2), "has 3 classes"),
        (([0, 1], ["m", "f"], 0.95, ["M", "F"]), "not in classes"),
    ],
)
def test_bad_input_is_named(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        certify(*arguments)


@pytest.mark.parametrize("name", ["two codes", "no leak", "2 classes, 16 codes"])
def test_fares_bound_is_valid_and_ours_is_tighter(name):
    world, rng = WORLDS[name], np.random.default_rng(0)
    for _ in range(50):
        (codes, a), (_, train_a) = world.sample(rng), world.sample(rng)
        theirs = fare_bound(codes, a, world.inputs.shape[1], train_a, rng)
        assert max(world.advantage, certify(codes, a).advantage) < theirs < 1

"""Controls: leaks that the panel must find, and a non-leak that it must not."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from synthetic import dataset_of, fitted, make_dataset, rows_of

from attrveil.core.arrays import Form
from attrveil.core.assessment import Floors
from attrveil.core.dataset import Split
from attrveil.evaluation import attackers, measures
from attrveil.evaluation.attack import attack
from attrveil.evaluation.neighbours import neighbours
from attrveil.evaluation.protocol import Protocol
from attrveil.methods.fare import Fare
from attrveil.pipeline.steps import attack as step

ROWS = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def attacked(z, a, y=None):
    y = np.arange(len(a)) % 2 if y is None else y
    if z.ndim == 1:
        return attack(dataset_of(z, y, a), Form.CODES, Protocol(), seed=0).as_dict()
    return attack(dataset_of(z.astype(np.float32), y, a), Form.VECTORS, Protocol(), 0).as_dict()


@pytest.mark.parametrize("finite", [False, True])
def test_the_attribute_itself_gives_advantage_one(rng, finite):
    a = rng.integers(2, size=ROWS)
    result = attacked(a if finite else a[:, None], a)
    assert (result["attack_accuracy"], result["attack_advantage"]) == (1, 1)


@pytest.mark.parametrize("finite", [False, True])
def test_noise_gives_zero_within_the_interval(rng, finite):
    a = (rng.random(ROWS) < 0.3).astype(int)
    result = attacked(rng.integers(50, size=ROWS) if finite else rng.normal(size=(ROWS, 8)), a)
    assert -0.15 < result["attack_advantage_low"] < 0 < result["attack_advantage_high"] < 0.15
    assert result["attack_accuracy"] == pytest.approx(0.7, abs=0.04)


def test_a_leak_in_an_interaction(rng):
    z = rng.normal(size=(ROWS, 6))
    result = attacked(z, (z[:, 0] * z[:, 1] > 0).astype(int))
    assert result["validation_accuracies"]["linear"] < 0.6
    assert result["attack_advantage"] > 0.9


def test_a_leak_at_a_millionth_of_the_scale(rng):
    a, z = rng.integers(2, size=ROWS), rng.normal(size=(ROWS, 6))
    z[:, 0] = 1e-6 * (a + 0.1 * z[:, 0])
    assert attacked(z, a)["attack_advantage"] > 0.99


def test_a_leak_in_a_small_difference_of_large_columns(rng):
    a, z = rng.integers(2, size=ROWS), rng.normal(size=(ROWS, 6))
    z[:, 0] = z[:, 1] + 1e-4 * a
    assert attacked(z, a)["attack_advantage"] > 0.99


def test_the_linear_attacker_copes_with_as_many_inputs_as_rows(rng):
    a = rng.integers(2, size=1200)
    data = dataset_of(0.2 * a[:, None] + rng.normal(size=(1200, 500)), a, a)
    guess = attackers.linear(data.train, data.validation, 2, 0)
    assert np.mean(guess(data.test.x).argmax(axis=1) == data.test.a) > 0.9


def test_the_linear_attacker_learns_many_classes_from_few_rows_each(rng):
    centres = 0.5 * rng.normal(size=(200, 32))
    train, validation = (
        Split(centres[a] + rng.normal(size=(len(a), 32)), a, a) for a in [np.arange(3000) % 200] * 2
    )
    guessed = attackers.linear(train, validation, 200, 0)(validation.x).argmax(axis=1)
    # The classes are round and equally likely, so the nearest sample mean is hard to beat.
    means = train.x.reshape(-1, 200, 32).mean(axis=0)
    nearest = np.square(validation.x[:, None] - means).sum(axis=2).argmin(axis=1)
    assert np.mean(guessed == validation.a) > np.mean(nearest == validation.a) - 0.015


@pytest.mark.parametrize("rows", [5, 6, 40])
@pytest.mark.parametrize("scale", [0, 1])
def test_the_linear_attacker_copes_with_classes_that_have_no_spread(rows, scale):
    a = np.arange(rows) % 5
    split = Split(scale * np.eye(5, dtype=np.float32)[a], a, a)
    probabilities = attackers.linear(split, split, 7, 0)(split.x)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.argmax(axis=1) == a).all() == bool(scale)


def test_a_leak_only_outside_the_encoders_training_rows(rng):
    a, z = rng.integers(2, size=ROWS), rng.normal(size=(ROWS, 6))
    z[ROWS // 2 :, 0] += 3 * a[ROWS // 2 :]
    result = attacked(z, a)
    assert result["attacker"].endswith("on fresh rows")
    assert result["attack_advantage"] > 0.8


def test_a_faint_leak_under_laplace_noise(rng):
    a = rng.integers(2, size=5 * ROWS)
    result = attacked(0.1 * a[:, None] + rng.laplace(size=(len(a), 40)), a)
    # The likelihood ratio gives about 0.24 here, and the best linear rule 0.18.
    assert result["attack_advantage"] > 0.2


def test_one_exposed_class_among_thirty(rng):
    a, z = rng.integers(30, size=ROWS), rng.normal(size=(ROWS, 3))
    z[:, 0] += 10 * (a == 17)
    result = attacked(z, a)
    assert (result["exposed_class"], result["attack_accuracy"] < 0.1) == ("a17", True)
    assert result["attack_advantage"] > 0.9


def test_a_rare_group_is_exposed_although_accuracy_shows_nothing(rng):
    a = (rng.random(5 * ROWS) < 0.03).astype(int)
    result = attacked(np.where(a == 1, 1, rng.random(len(a)) < 0.3), a)
    assert result["attack_accuracy"] == pytest.approx(0.97, abs=0.01)
    assert result["attack_advantage"] == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("finite", [False, True])
def test_a_leak_that_needs_the_target(rng, finite):
    a, y = rng.integers(2, size=(2, ROWS))
    result = attacked(
        a ^ y if finite else (a ^ y)[:, None] + 0.1 * rng.normal(size=(ROWS, 2)), a, y
    )
    assert result["attack_advantage"] < 0.1
    assert result["attack_advantage_given_target"] > 0.95


def test_a_leak_that_needs_the_target_and_is_only_outside_the_training_rows(rng):
    a, y = rng.integers(2, size=(2, ROWS))
    codes = np.where(np.arange(ROWS) < ROWS // 2, 0, 1 + (a ^ y))
    assert attacked(codes, a, y)["attack_advantage_given_target"] > 0.95


def test_test_labels_choose_nothing(rng):
    a = rng.integers(2, size=ROWS)
    data = dataset_of(
        (a[:, None] + rng.normal(size=(ROWS, 3))).astype(np.float32), np.arange(ROWS) % 2, a
    )
    flipped = replace(data, test=replace(data.test, a=1 - data.test.a))
    first, second = (attack(d, Form.VECTORS, Protocol(), 0).as_dict() for d in (data, flipped))
    assert first["attack_accuracy"] == pytest.approx(1 - second["attack_accuracy"])
    assert first["attack_advantage"] == pytest.approx(-second["attack_advantage"])


def test_floors_and_group_errors_on_known_counts():
    # Of ten rows, six are of class 0. The prediction is 1 for one of those and three of the rest.
    a = np.tile([0, 0, 0, 0, 0, 0, 1, 1, 1, 1], 40)
    predicted = np.tile([0, 0, 0, 0, 0, 1, 1, 1, 1, 0], 40)
    y = np.tile([0, 0, 0, 1, 1, 1, 1, 1, 0, 0], 40)
    scores = dataset_of(np.eye(2)[predicted], y, a)
    assert measures.floors(scores, 0) == Floors(
        0.6, 0.8, 0.8, floor_accuracy=0.6, validation_floor_accuracy=0.6
    )
    utility = measures.utility(scores).as_dict()
    assert (utility["task_accuracy"], utility["joint_error"]) == pytest.approx((0.7, 2 / 6 + 1 / 4))
    rates = [(g["recall"], g["false_positive_rate"]) for g in utility["groups"]]
    assert rates == [(1 / 3, 0), (1, 0.5)]


def test_an_interrupted_attack_keeps_its_finished_releases(tmp_path, monkeypatch):
    trial = fitted(Fare(max_advantage=[0.2, 0.3]), make_dataset())
    unbroken, assess, assessed = rows_of(trial, Protocol()), step.assess, []
    next(step.result_rows(trial, Protocol(), tmp_path))
    monkeypatch.setattr(step, "assess", lambda *given: assessed.append(1) or assess(*given))
    assert list(step.result_rows(trial, Protocol(), tmp_path)) == unbroken
    assert len(assessed) == len(unbroken) - 1 > 0


def test_a_faint_leak_in_codes_gives_the_advantage_that_its_accuracy_implies():
    """Between equal classes, an attacker's advantage is twice its accuracy less 1."""
    shortfalls = []
    for seed in range(100):
        rng, a = np.random.default_rng(seed), np.arange(1400) % 2
        result = attacked(np.digitize(rng.normal(0.15 * a), [-1, -0.5, 0, 0.5, 1]), a)
        shortfalls.append(2 * result["attack_accuracy"] - 1 - result["attack_advantage"])
    assert np.quantile(shortfalls, 0.9) < 0.01


def test_a_faint_leak_in_codes_is_found_by_one_who_knows_the_target():
    """It has opposite signs in the two target classes, and is too faint to tune a threshold on."""
    found = []
    for seed in range(60):
        rng, (a, y) = np.random.default_rng(seed), np.divmod(np.arange(2800) % 4, 2)
        codes = np.digitize(rng.normal(0.15 * (a ^ y)), [0.075])
        found.append(attacked(codes, a, y)["attack_advantage_given_target"])
    # The best rule has 0.06.
    assert np.mean(found) > 0.045


@given(st.integers(1, 700), st.integers(0, 300), st.integers(1, 9))
def test_the_neighbours_vote_as_scikit_learns_do(rows, queries, width):
    rng, a = np.random.default_rng(rows), np.arange(rows) % 3
    x, z = (rng.normal(size=(count, width)).astype(np.float32) for count in (rows, queries))
    z = np.vstack([z, x[:1]])
    theirs = KNeighborsClassifier(min(25, rows), weights="distance").fit(x, a).predict_proba(z)
    ours = neighbours(Split(x, a, a), None, min(3, rows), 0)(z)
    # Rounding may swap the last neighbour for one that is as far.
    assert np.mean(np.abs(ours - theirs).max(axis=1) < 2e-3) >= 0.98


def test_a_prediction_that_is_the_attribute_does_not_raise_its_own_floor():
    data = make_dataset(4000)

    def floors_of(predicted):
        rows = data.map_splits(lambda s: replace(s, x=data.target.ideal_scores(predicted(s))))
        return measures.floors(rows, 0)

    honest, leaky = floors_of(lambda rows: rows.y), floors_of(lambda rows: rows.a)
    assert (leaky.task_only_accuracy, leaky.floor_accuracy) == (1, honest.task_only_accuracy)
    assert leaky.validation_floor_accuracy == honest.validation_task_only_accuracy < 0.8
    assert floors_of(lambda rows: 0 * rows.y).floor_accuracy == honest.majority_accuracy

"""The guarantee of `match`, for tables and for prototypes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from synthetic import dataset_of, fitted, make_dataset, make_images, rows_of

from attrveil.core.arrays import groups_of
from attrveil.core.attribute import Given
from attrveil.core.randomness import stream
from attrveil.encoders.assignment import assign
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.matches import Matches
from attrveil.encoders.table_model import TableModel
from attrveil.methods.match.groups import small_groups, tightened
from attrveil.methods.match.method import Match

CASES = ["two classes", "many classes", "given", "drift", "prototypes"]


@cache
def case(name):
    """A fitted trial, whose features give the attribute away."""
    data = make_dataset(rows=2400, classes=8 if name == "many classes" else 2)
    if name == "given":  # it agrees with the attribute for four people in five
        data = data.map_splits(lambda s: replace(s, w=s.a ^ (stream(0).random(len(s)) < 0.2)))
        data = replace(data, given=Given(("no", "yes")))
    trial = fitted(Match(averaged=name == "prototypes"), data)
    if name == "drift":  # after the fit, the classes move far apart and change in size

        def drifted(split):
            split = split.take((split.a == 0) | (np.arange(len(split)) % 2 == 0))
            return replace(split, x=3 * split.x + np.float32(5) * split.a[:, None].astype("f"))

        trial = type(trial)(trial.encoder, data.map_splits(drifted), 0)
    return trial


def advantage_by_elimination(release, rows, rng):
    """The signed advantage on class 0, within a given value, of one who knows half the labels.

    It takes a first number that a class has used up to be a sign of the other classes.
    """
    chosen = np.unique(release.draw_batch(rows, rng)[:, 0], return_inverse=True)[1]
    known = rng.random(len(rows)) < 0.5
    inside, advantages = rows.a == 0, []

    def frequencies(people):
        return np.bincount(chosen[people], minlength=chosen.max() + 1) / people.sum()

    for value in np.unique(rows.strata):
        peers = rows.strata == value
        used = frequencies(peers & known & inside) - frequencies(peers & known & ~inside)
        guess = used[chosen] < 0
        asked = peers & ~known
        advantages.append(guess[asked & inside].mean() - guess[asked & ~inside].mean())
    return np.mean(advantages)


def standard_errors_from_zero(name, repeats=25):
    trial, rng = case(name), stream(1)
    release, rows = trial.encoder.releases["matched"], trial.data.test
    advantages = [advantage_by_elimination(release, rows, rng) for _ in range(repeats)]
    return np.mean(advantages) / np.std(advantages, ddof=1) * np.sqrt(repeats)


@pytest.mark.parametrize("name", CASES)
def test_elimination_gains_nothing_in_either_sign(name):
    assert abs(standard_errors_from_zero(name)) < 3


def test_quotas_in_place_of_draws_fail_that_test(monkeypatch):
    def quotas(shares, count, rng):
        return np.searchsorted(np.cumsum(shares), (np.arange(count) + rng.random()) / count)

    monkeypatch.setattr(Matches, "_draw_prototypes", staticmethod(quotas))
    assert standard_errors_from_zero("prototypes") > 6


def test_one_set_of_rows_for_every_class_fails_that_test_too(monkeypatch):
    def with_one_set(model, people, classes, weight, rng):
        drawn = honest(model, people, classes, weight, rng)
        places = np.empty(len(classes), int)
        for members in groups_of(classes):
            places[members] = rng.permutation(len(members))
        return drawn.take(places)

    honest = TableModel.stand_ins
    monkeypatch.setattr(TableModel, "stand_ins", with_one_set)
    assert standard_errors_from_zero("two classes") > 6


@pytest.mark.parametrize("name", CASES)
def test_the_panel_gains_nothing_in_either_sign(name):
    [row] = rows_of(case(name))
    measure = "attack_advantage_given" if name == "given" else "attack_advantage"
    # Half as wide again as the 95% interval, which makes about three standard errors.
    assert abs(row[measure]) < 0.75 * (row[f"{measure}_high"] - row[f"{measure}_low"])
    if name == "given":  # the given column itself reveals much, and no 0 is claimed for that
        assert row["certified_advantage"] > row["attack_advantage"] > 0.5
        assert (row["guarantee"], row["certified_advantage_given"]) == (
            "exact beyond what is given",
            0,
        )
    else:
        assert (row["guarantee"], row["certified_advantage"]) == ("exact", 0)
    assert row["task_accuracy"] > (0.7 if name == "drift" else 0.82)


@pytest.mark.parametrize("name", ["two classes", "prototypes"])
def test_a_persons_place_in_the_batch_does_not_reach_the_solver(name):
    # Equal rows tie, and a solver breaks ties by position.
    release, rows = case(name).encoder.releases["matched"], case(name).data.test
    same = replace(rows.take(np.zeros(30, int)), a=np.zeros(30, int))
    rng = stream(2)
    distances = np.linalg.norm([release.draw_batch(same, rng) for _ in range(300)], axis=2)
    first_less_last = distances[:, 0] - distances[:, -1]
    assert abs(first_less_last.mean()) < 3.5 * first_less_last.std() / np.sqrt(300)


def test_given_the_prediction_the_release_leaks_just_what_that_does():
    data = make_dataset(rows=3000, targets=3, classes=6, nested=True)
    [row] = rows_of(fitted(Match(given="prediction"), data))
    assert row["task_accuracy"] > 0.9
    # Each target has two classes of one size, so even the true target gives only one half.
    assert 0.4 < row["attack_accuracy_low"] < 0.5
    assert row["attack_accuracy"] < row["certified_accuracy"] < 0.6
    assert row["certified_advantage"] > 0.6


@pytest.mark.parametrize("data", [make_dataset(rows=800), make_images()], ids=["table", "images"])
def test_learns_the_task_and_survives_saving(data, tmp_path):
    encoder = fitted(Match(), data).encoder
    encoder.save(tmp_path / "saved")
    own, loaded = (e.releases["matched"] for e in (encoder, Encoder.load(tmp_path / "saved")))
    z = own.draw_batch(data.test, stream(0))
    assert np.array_equal(z, loaded.draw_batch(data.test, stream(0)))
    assert data.target.accuracy(loaded.predict(z, stream(0)), data.test.y) > 0.8


def test_a_studys_table_gets_stand_ins_that_are_rows_of_its_kind():
    rng = stream(3)
    town, y, a = rng.integers(4, size=2000), *rng.integers(2, size=(2, 2000))
    is_blank = rng.random(2000) < 0.2
    pay = np.where(is_blank, 0, rng.normal(town))
    x = np.column_stack([(np.eye(4)[town] - 0.25) * 2, pay, is_blank, rng.normal(y)]).astype("f")
    data = replace(dataset_of(x, y, a), categories=[[0, 1, 2, 3]], marked_numbers=[[4, 5]])
    z = fitted(Match(), data).encoder.releases["matched"].draw_batch(data.train, rng)[:, :7]
    assert {tuple(row) for row in z[:, :4]} == {tuple(row) for row in x[:, :4]}
    assert not z[z[:, 5] == 1, 4].any()
    assert not np.isin(z[:, 6], x[:, 6]).any()
    assert np.abs(np.corrcoef(z.T) - np.corrcoef(data.train.x.T)).max() < 0.12
    assert np.allclose(z.std(axis=0), data.train.x.std(axis=0), rtol=0.1)


@given(st.integers(10, 400), st.integers(1, 9), st.integers(10, 25))
def test_groups_are_large_enough_and_share_nobody(rows, values, size):
    rng = stream(rows)
    strata = rng.integers(values, size=rows)
    points = rng.normal(size=(rows, 3))
    groups = small_groups(points, strata, size)
    groups = tightened(points, groups, rng) if groups else []
    members = [person for group in groups for person in group.members]
    assert rows - size < len(members) == len(set(members))
    for group in groups:
        assert size <= len(group.members) < 2 * size
        assert group.stratum < 0 or set(strata[group.members]) == {group.stratum}


def test_the_pairing_in_parts_is_a_permutation_and_nearly_the_best():
    people, draws = stream(4).normal(size=(2, 1300, 5))
    chosen, costs = assign(people, draws, stream(0)), cdist(people, draws, "sqeuclidean")
    assert sorted(chosen) == list(range(1300))
    assert costs[np.arange(1300), chosen].sum() < 1.05 * costs[linear_sum_assignment(costs)].sum()

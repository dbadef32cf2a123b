from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from synthetic import dataset_of, fitted, make_dataset, make_task, rows_of

from attrveil.certificates import bounds
from attrveil.core.arrays import looks_like_embeddings
from attrveil.core.attribute import Given
from attrveil.core.randomness import stream
from attrveil.core.target import SingleLabel
from attrveil.data import adult
from attrveil.encoders.coders import CellTable
from attrveil.encoders.codes import Codes
from attrveil.methods.channel.method import Channel
from attrveil.methods.channel.programmes import best_channel, best_channel_for_accuracy
from attrveil.methods.fare import Fare, Grower

TRIALS = 400
ALLOWED = binom.ppf(0.999, TRIALS, 0.05)


def worst_advantage(probabilities, a):
    return max(
        np.abs(probabilities[a == c].mean(axis=0) - probabilities[a != c].mean(axis=0)).sum() / 2
        for c in np.unique(a)
    )


def misses(targets, classes, codes):
    """Fit once, then certify and mix on many samples of a population that is known in full."""
    data = make_dataset(rows=8000, targets=targets, classes=classes)
    # Promising the fit far more rows than it gets makes mixing the rule.
    task = replace(make_task(data), test_rows=10**8)
    [encoder] = Channel(max_advantage=0.12, codes=codes, folds=2).fit(task, [0])
    [release] = encoder.releases.values()
    people = data.test.map(lambda x: encoder.features(x, stream(0)))
    unmixed, rng = release.unmixed(people.x, stream(0)), stream(1)

    failures, mixings = np.zeros(2, int), []
    for seed in range(TRIALS):
        sample = replace(data, test=people.take(rng.integers(len(people), size=1500)))
        mixed = release.within_budget(sample, seed)
        claim = mixed.certify(sample, seed)[0].as_dict()
        assert claim["certified_advantage"] <= 0.12
        truth = (1 - mixed.mixing) * unmixed
        truth[:, mixed.shares.argmax()] += mixed.mixing
        accuracy = (np.eye(classes)[people.a].T @ truth).max(axis=0).sum() / len(people.a)
        failures += [
            worst_advantage(truth, people.a) > claim["certified_advantage"],
            accuracy > claim["certified_accuracy"],
        ]
        mixings.append(mixed.mixing)
    assert np.mean(np.array(mixings) > 0) > 0.1
    return failures


@pytest.mark.parametrize(("targets", "classes", "codes"), [(2, 2, None), (2, 2, 8), (3, 4, None)])
def test_the_whole_method_keeps_its_promise(targets, classes, codes):
    assert misses(targets, classes, codes).max() <= ALLOWED


def test_without_the_slack_it_does_not(monkeypatch):
    monkeypatch.setattr(bounds, "slack", lambda group_rows, rows, delta: 0)
    assert misses(2, 2, None)[0] > 2 * ALLOWED


def test_mixing_scales_the_advantage_and_keeps_predictions_calibrated():
    y = np.repeat([0, 1], [60000, 40000])
    cells = y[:, None]
    exact = Codes.calibrated(CellTable(np.eye(2)), cells, np.eye(2)[y])
    mixed = replace(exact, mixing=0.75)
    z = mixed.draw(cells, stream(0))
    assert worst_advantage(np.eye(2)[z], y) == pytest.approx(0.25, abs=0.01)
    predicted = mixed.predict(np.arange(2), stream(0))[:, 1]
    assert predicted == pytest.approx([y[z == 0].mean(), y[z == 1].mean()], abs=0.01)


def test_the_programme_finds_a_known_optimum():
    # Target and attribute are the same bit, so accuracy is (1 + advantage) / 2 at best.
    loss, counts = np.array([[0, 0.5], [0.5, 0]]), np.eye(2) * 100
    table = best_channel(loss, counts, np.array([0.3, 0.3]), np.eye(2), np.ones((2, 2)))
    assert (loss * table).sum() == pytest.approx(0.35)
    assert worst_advantage(table, np.arange(2)) == pytest.approx(0.3)


@pytest.mark.parametrize(("limit", "accuracy"), [(0.35, 0.7), (0.1, 0.5), (0.9, 1)])
def test_the_programme_for_accuracy_finds_a_known_optimum(limit, accuracy):
    # Each target has two classes, so the attacker has half of the task's accuracy.
    loss, counts = np.array([[0, 0.5], [0.5, 0]]), np.array([[1.0, 1, 0, 0], [0, 0, 1, 1]])
    assert 1 - (loss * best_channel_for_accuracy(loss, counts, limit)).sum() == pytest.approx(
        accuracy
    )


def test_the_certificate_within_each_given_value_covers():
    data = make_dataset(rows=8000).map_splits(lambda split: replace(split, w=split.y))
    data = replace(data, given=Given(data.target.names, released=False))
    task = replace(make_task(data), test_rows=10**8)  # so that it aims too high, and must mix
    [encoder] = Channel(max_advantage=0.12, codes=4, folds=2).fit(task, [0])
    people = data.test.map(lambda x: encoder.features(x, stream(0)))
    aimed, rng = encoder.releases["budget=0.12"], stream(1)

    def worst(rows):
        unmixed = aimed.unmixed(rows.x, stream(0))
        return max(worst_advantage(unmixed[rows.w == w], rows.a[rows.w == w]) for w in (0, 1))

    truth = worst(people)
    failures = without_slack = 0
    for seed in range(TRIALS):
        sample = replace(data, test=people.take(rng.integers(len(people), size=1500)))
        release = aimed.within_budget(sample, seed)
        bound = release.certify(sample, seed)[0].certified_advantage_given
        assert bound <= 0.12
        failures += (1 - release.mixing) * truth > bound
        without_slack += truth > worst(sample.test)
    assert failures <= ALLOWED < without_slack


def test_a_budget_on_the_accuracy_is_kept_and_its_certificate_covers():
    data = make_dataset(rows=8000, targets=3, classes=6, nested=True)
    # Promising the fit far more rows than it gets makes mixing the rule.
    task = replace(make_task(data), test_rows=10**8)
    [encoder] = Channel(max_accuracy=0.4, scorer="network", folds=2).fit(task, [0])
    assert list(encoder.releases) == ["accuracy=0.4"]
    people = data.test.map(lambda x: encoder.features(x, stream(0)))
    unmixed, rng = encoder.releases["accuracy=0.4"].unmixed(people.x, stream(0)), stream(1)

    failures, mixings = 0, []
    for seed in range(TRIALS):
        sample = replace(data, test=people.take(rng.integers(len(people), size=600)))
        release = encoder.releases["accuracy=0.4"].within_budget(sample, seed)
        row = release.certify(sample, seed)[0].as_dict()
        assert row["certified_accuracy"] <= 0.4
        mixed = (1 - release.mixing) * unmixed
        mixed[:, release.shares.argmax()] += release.mixing
        truth = bounds.tabulate(mixed, people.a, 6).max(axis=0).sum() / len(people.a)
        failures += truth > row["certified_accuracy"]
        mixings.append(release.mixing)
    assert failures <= ALLOWED
    assert 0.05 < np.mean(mixings) < 0.4


@pytest.mark.parametrize(("targets", "classes", "codes"), [(2, 2, None), (3, 3, None), (3, 2, 6)])
def test_a_larger_budget_buys_accuracy(targets, classes, codes):
    data = make_dataset(rows=12000, targets=targets, classes=classes)
    tight, loose = rows_of(fitted(Channel(max_advantage=[0.1, 0.5], codes=codes, folds=2), data))
    assert (
        tight["attack_advantage"] < tight["certified_advantage"] <= 0.1 < loose["attack_advantage"]
    )
    assert 0.8 < tight["task_accuracy"] < loose["task_accuracy"]


def test_a_graded_score_on_adult_ranks_well_within_its_budget(raw_adult):
    data = adult.prepare(raw_adult, "gender")
    [row] = rows_of(fitted(Channel(max_advantage=0.06, codes=8), data))
    assert (row["codes"], row["certified_advantage"] <= 0.06) == (8, True)
    assert row["task_auc"] >= 0.875


def test_embeddings_are_told_from_tables(raw_adult):
    vectors = stream(0).normal(size=(500, 384))
    assert looks_like_embeddings(vectors)
    assert looks_like_embeddings(vectors.clip(min=0).astype(np.float16))
    assert not looks_like_embeddings(vectors[:, :30])
    assert not looks_like_embeddings(adult.prepare(raw_adult, "gender").train.x)


def test_fare_is_held_to_a_budget_that_none_of_its_trees_meets():
    [row] = rows_of(fitted(Fare(max_advantage=0.05, max_leaves=4), make_dataset()))
    assert row["certified_advantage"] <= 0.05
    assert row["mixing"] > 0.5


def test_fares_tree_without_fairness_is_an_ordinary_gini_tree():
    data = make_dataset().map(lambda x: x.round(1))
    ours = Grower(make_task(data)).grow(gamma=0, max_leaves=6, min_rows=20).codes(data.train.x)
    stock = DecisionTreeClassifier(max_leaf_nodes=6, min_samples_leaf=20, random_state=0)
    theirs = stock.fit(data.train.x, data.train.y).apply(data.train.x)
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True))) == 6


def test_fare_groups_categories_and_avoids_the_revealing_column():
    rng = np.random.default_rng(0)
    level, a = rng.integers(6, size=20000), rng.integers(2, size=20000)
    y = (rng.random(20000) < 0.1 + 0.4 * (level % 2) + 0.3 * a).astype(int)
    x = np.column_stack([np.eye(6)[level] - 1 / 6, a]).astype(np.float32)
    data = replace(dataset_of(x, y, a), categories=[list(range(6))])
    halves = Grower(make_task(data)).grow(gamma=0.5, max_leaves=2, min_rows=20).codes(x)
    assert roc_auc_score(level % 2, halves) in (0, 1)
    tight, loose = rows_of(fitted(Fare(max_advantage=[0.1, 1]), data))
    assert tight["certified_advantage"] < 0.1
    assert tight["task_accuracy"] > 0.65
    assert loose["task_accuracy"] >= tight["task_accuracy"] - 0.01


def test_a_graded_score_changes_its_decision_where_the_likelier_class_does():
    """The levels are near 0.1 and 0.7, so the nearest level would decide "yes" from 0.4 on."""
    scores = np.repeat([[0.9, 0.1], [0.3, 0.7]], 50, axis=0)
    chances = np.array([0.1, 0.45, 0.55, 0.7])
    joint = np.column_stack([1 - chances, chances]) / 4
    loss = Channel(codes=2)._loss(SingleLabel(("no", "yes")), joint, scores, stream(0))
    assert loss.argmin(axis=1).tolist() == [0, 0, 1, 1]

"""The measures other than the fresh attack's. `scores` has the target's scores as its features."""

from dataclasses import replace
from typing import Any

import numpy as np

from attrveil.core.arrays import ROWS_AT_ONCE, best_classes, correlation, mean_or_none, ranks
from attrveil.core.assessment import Assessment, Floors, GroupErrors, Named, NumberErrors, Utility
from attrveil.core.dataset import Dataset
from attrveil.core.target import Number
from attrveil.evaluation.attackers import linear
from attrveil.evaluation.candidates import both_ways
from attrveil.evaluation.panels import PANELS, standardised
from attrveil.evaluation.protocol import Evidence

NEIGHBOURS, MOST_SEARCHED_ROWS = 10, 10_000


def with_task(assessment: Assessment, scores: Dataset) -> Assessment:
    """The assessment, with how well the target is predicted if there is one."""
    if isinstance(scores.target, Number):
        return replace(assessment, number_errors=number_errors(scores))
    return replace(assessment, utility=utility(scores)) if scores.target.width else assessment


def number_errors(scores: Dataset) -> NumberErrors:
    test, fitted, attribute = scores.test, scores.train.y, scores.attribute
    predicted = scores.target.predict(test.x)
    excess, groups = predicted - test.y, []
    for index, name in enumerate(() if attribute.has_many_classes else attribute.names):
        own = excess[test.a == index]
        bias = Named({"bias": mean_or_none(own)})
        groups.append(GroupErrors(name, len(own), mean_or_none(np.abs(own)), bias))
    return NumberErrors(
        task_error=float(np.abs(excess).mean()),
        task_rms_error=float(np.sqrt(np.mean(excess**2))),
        task_rank_correlation=correlation(ranks(predicted), ranks(test.y)),
        task_constant_error=float(np.abs(test.y - np.median(fitted)).mean()),
        task_constant_rms_error=float(np.sqrt(np.mean((test.y - fitted.mean()) ** 2))),
        groups=groups,
    )


def utility(scores: Dataset) -> Utility:
    test, target, attribute = scores.test, scores.target, scores.attribute
    errors = target.errors(test.x, test.y)
    groups = []
    if not attribute.has_many_classes:
        for index, name in enumerate(attribute.names):
            own = test.a == index
            rates = Named(target.rates(test.x[own], test.y[own]))
            groups.append(GroupErrors(name, int(own.sum()), mean_or_none(errors[own]), rates))
    joint_error = None
    if attribute.classes == len(np.unique(test.a)) == 2:
        joint_error = float(errors[test.a == 0].mean() + errors[test.a == 1].mean())
    return Utility(
        task_accuracy=float(1 - errors.mean()),
        task_auc=target.auc(test.x, test.y),
        joint_error=joint_error,
        groups=groups,
        validation_task_accuracy=target.accuracy(scores.validation.x, scores.validation.y),
    )


def floors(scores: Dataset, seed: int) -> Floors:
    """What an attacker gets from no release at all, and from the target alone."""
    majority = float(np.mean(scores.test.a == np.bincount(scores.train.a).argmax()))
    if not scores.target.width:
        return Floors(majority)
    truth = scores.map_splits(lambda rows: replace(rows, x=scores.target.ideal_scores(rows.y)))
    predicted, true = _from_scores(scores, seed), _from_scores(truth, seed)
    return Floors(majority, *predicted, *map(min, predicted, true))


def _from_scores(scores: Dataset, seed: int) -> tuple[float, float]:
    """The accuracy of guessing from the target alone, on test and on validation rows."""
    attacker, a = PANELS[scores.target.prediction_form].simplest, scores.validation.a
    candidates = both_ways("floor", attacker, scores.map(scores.target.coarse_prediction), seed)
    best = max(candidates, key=lambda candidate: candidate.validation_accuracy(a))
    return float(best.hits(scores.test.a).mean()), best.validation_accuracy(a)


def own_adversary(evidence: Evidence) -> dict[str, Any]:
    """The accuracy and the cross-entropy, in bits, of the adversary that the method trained."""
    released = evidence.released
    # A method that trains none gets the like of one linear layer. On codes that is a lookup table.
    guess = evidence.own_adversary or PANELS[evidence.form].simplest(
        released.train, released.validation, released.attribute.classes, evidence.seed
    )
    guessed, bits = [], []
    for start in range(0, len(released.test), ROWS_AT_ONCE):
        rows = released.test.take(slice(start, start + ROWS_AT_ONCE))
        probabilities = guess(rows.x)
        guessed.append(probabilities.argmax(axis=1))
        bits.append(-np.log2(np.maximum(probabilities[np.arange(len(rows)), rows.a], 1e-12)))
    return {
        "own_adversary_accuracy": float(np.mean(np.concatenate(guessed) == released.test.a)),
        "own_adversary_commonest_share": commonest_share(np.concatenate(guessed)),
        "own_adversary_entropy": float(np.concatenate(bits).mean()),
    }


def commonest_share(guesses: np.ndarray) -> float:
    """The share of the rows that get the commonest guess. It is 1 for a constant."""
    return float(np.unique(guesses, axis=0, return_counts=True)[1].max() / len(guesses))


def probe_task_accuracy(released: Dataset, seed: int) -> float:
    """What a well-fitted linear model makes of the target, on validation rows."""
    rows, target = standardised(released), released.target
    hits = []
    for label in range(target.width if target.multilabel else 1):
        train, validation = (
            replace(split, a=split.y.reshape(len(split), -1)[:, label]) for split in rows.splits[:2]
        )
        guess = linear(train, validation, 2 if target.multilabel else target.width, seed)
        hits.append(best_classes(guess, validation.x) == validation.a)
    return float(np.mean(hits))


def neighbours_kept(true: np.ndarray, released: np.ndarray) -> float:
    """The share of each row's nearest neighbours that are still so, by Euclidean distance."""
    from sklearn.neighbors import NearestNeighbors  # slow to import

    before, after = (
        NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute")
        .fit(x[:MOST_SEARCHED_ROWS])
        .kneighbors(return_distance=False)
        for x in (true, released)
    )
    return float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())

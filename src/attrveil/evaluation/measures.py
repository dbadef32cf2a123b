"""The columns of results.csv, other than the fresh attack's. Scored on test rows unless named."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from attrveil.data.dataset import Dataset, Split, decide, indicators
from attrveil.evaluation import attackers, theorems
from attrveil.evaluation.certificates import (
    DELTA,
    accuracy_bound,
    accuracy_ends,
    advantage_bound,
    tabulate,
)
from attrveil.evaluation.fare_bound import fare_bound
from attrveil.evaluation.panel import on_fresh_rows, on_training_rows
from attrveil.randomness import draw_codes, stream


def utility(scores: Dataset) -> dict[str, Any]:
    """`scores` has the predicted probabilities of the target as its features."""
    (probabilities, y, a), labels = scores.test, scores.labels
    predicted = decide(probabilities, labels.multilabel)
    errors = (predicted != y).reshape(len(y), -1).mean(axis=1)
    truth = indicators(y, len(labels.target))
    judged = np.ptp(truth, axis=0) > 0
    binary = len(labels.target) == 2 and not labels.multilabel

    groups = []
    for index, name in enumerate(() if labels.many_classes else labels.sensitive):
        own = a == index
        group = {"group": name, "rows": int(own.sum()), "error": _mean(errors[own])}
        if binary:
            group["recall"] = _mean(predicted[own & (y == 1)])
            group["false_positive_rate"] = _mean(predicted[own & (y == 0)])
        groups.append(group)
    two_groups = len(labels.sensitive) == 2 == len(np.unique(a))
    return {
        "task_accuracy": float(1 - errors.mean()),
        "task_auc": roc_auc_score(truth[:, judged], probabilities[:, judged])
        if judged.any()
        else None,
        "joint_error": float(errors[a == 0].mean() + errors[a == 1].mean()) if two_groups else None,
        "groups": groups,
    }


def validation_accuracy(scores: Dataset) -> float:
    probabilities, y, _ = scores.validation
    return float(np.mean(decide(probabilities, scores.labels.multilabel) == y))


def floors(scores: Dataset, seed: int) -> dict[str, Any]:
    """What an attacker gets from no release at all, and from the predicted target alone."""
    multilabel = scores.labels.multilabel
    predictions = scores.map(lambda probabilities: decide(probabilities, multilabel))
    attacker = attackers.linear if multilabel else attackers.lookup
    best = max(
        (fit("floor", attacker, predictions, seed) for fit in (on_training_rows, on_fresh_rows)),
        key=lambda candidate: candidate.validation_accuracy(scores.validation.a),
    )
    return {
        "majority_accuracy": _mean(scores.test.a == np.bincount(scores.train.a).argmax()),
        "task_only_accuracy": _mean(best.hits(scores.test.a)),
    }


def own_adversary(guess: attackers.Guess, test: Split) -> dict[str, Any]:
    hits, bits = [], []
    for start in range(0, len(test.a), 2048):  # all rows by all classes may not fit in memory
        probabilities, a = guess(test.x[start : start + 2048]), test.a[start : start + 2048]
        hits.append(probabilities.argmax(axis=1) == a)
        bits.append(-np.log2(np.maximum(probabilities[np.arange(len(a)), a], 1e-12)))
    return {
        "own_adversary_accuracy": _mean(np.concatenate(hits)),
        "own_adversary_entropy": _mean(np.concatenate(bits)),
    }


def certificates(
    probabilities: np.ndarray,
    mixing: float,
    dataset: Dataset,
    seed: int,
    for_accuracy: bool = False,
) -> dict[str, Any]:
    """For a release that follows `probabilities` on the test rows, but for a share `mixing`.

    That share gets a constant code, which scales every advantage and cannot raise the accuracy.
    If it was set `for_accuracy`, the accuracy's bound takes it into account.
    """
    (_, y, a), labels = dataset.test, dataset.labels
    classes, kept, rng = len(labels.sensitive), 1 - mixing, stream(seed, "certificate")
    codes = draw_codes(probabilities, rng)
    accuracy = accuracy_bound(codes, a, classes, DELTA)
    if for_accuracy:
        unmixed, constant = accuracy_ends(codes, a, classes, DELTA)
        accuracy = kept * unmixed + mixing * constant
    result = {"codes": probabilities.shape[1], "mixing": mixing, "certified_accuracy": accuracy}
    if labels.many_classes:
        return result
    result["certified_advantage"] = kept * advantage_bound(probabilities, a, classes, DELTA)
    if not labels.multilabel:
        result["certified_advantage_given_target"] = kept * max(
            advantage_bound(probabilities[y == target], a[y == target], classes, DELTA)
            for target in range(len(labels.target))
        )
    if classes == 2:
        bound = fare_bound(codes, a, probabilities.shape[1], dataset.train.a, rng)
        result["fare_certified_advantage"] = kept * bound
    return result


def theorem_checks(row: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Evaluate Theorems 3.1 to 3.3 on a row that has all the other columns."""
    known = all(
        row.get(n) is not None for n in ("joint_error", "attack_advantage", "own_adversary_entropy")
    )
    if dataset.labels.multilabel or not known:
        return {}
    entropy = min(1.0, row["own_adversary_entropy"])
    estimate, exact = theorems.error_bound(entropy), theorems.exact_error_bound(entropy)
    certified = "certified_advantage" in row
    advantage = max(0.0, row["certified_advantage" if certified else "attack_advantage"])
    divergence = theorems.js_divergence(tabulate(dataset.test.y, dataset.test.a, 2))
    return {
        "theorem_3_1": estimate,
        "theorem_3_1_exact": exact,
        "theorem_3_1_beaten": 1 - row["attack_accuracy"] < estimate,
        "theorem_3_1_exact_beaten": 1 - row["attack_accuracy"] < exact,
        "js_divergence": divergence,
        "theorem_3_2": theorems.joint_accuracy_bound(divergence, advantage),
        "theorem_3_3": theorems.joint_error_bound(divergence, advantage),
        "theorem_basis": "certified" if certified else "estimate",
    }


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None

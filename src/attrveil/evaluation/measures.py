"""The columns of results.csv, other than the fresh attack's. All are scored on test rows."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from attrveil.data.dataset import Dataset, decide, indicators
from attrveil.evaluation import attackers, theorems
from attrveil.evaluation.certificates import DELTA, accuracy_bound, advantage_bound, tabulate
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
    for index, name in enumerate(labels.sensitive):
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


def floors(scores: Dataset, seed: int) -> dict[str, Any]:
    """What an attacker gets from no release at all, and from the predicted target alone."""
    multilabel = scores.labels.multilabel
    predictions = scores.map(lambda probabilities: decide(probabilities, multilabel))
    attacker = attackers.linear if multilabel else attackers.lookup
    best = max(
        (fit("floor", attacker, predictions, seed) for fit in (on_training_rows, on_fresh_rows)),
        key=lambda candidate: np.mean(candidate.validation.argmax(axis=1) == scores.validation.a),
    )
    return {
        "majority_accuracy": _mean(scores.test.a == np.bincount(scores.train.a).argmax()),
        "task_only_accuracy": _mean(scores.test.a == best.test().argmax(axis=1)),
    }


def own_adversary(probabilities: np.ndarray, a: np.ndarray) -> dict[str, Any]:
    bits = -np.log2(np.maximum(probabilities[np.arange(len(a)), a], 1e-12))
    return {
        "own_adversary_accuracy": _mean(probabilities.argmax(axis=1) == a),
        "own_adversary_entropy": _mean(bits),
    }


def certificates(
    probabilities: np.ndarray, mixing: float, dataset: Dataset, seed: int
) -> dict[str, Any]:
    """For a release that follows `probabilities` on the test rows, but for a share `mixing`.

    That share gets a constant code, which scales every advantage and cannot raise the accuracy.
    """
    (_, y, a), labels = dataset.test, dataset.labels
    classes, kept, rng = len(labels.sensitive), 1 - mixing, stream(seed, "certificate")
    codes = draw_codes(probabilities, rng)
    result = {
        "codes": probabilities.shape[1],
        "mixing": mixing,
        "certified_accuracy": accuracy_bound(codes, a, classes, DELTA),
        "certified_advantage": kept * advantage_bound(probabilities, a, classes, DELTA),
    }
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
    if row["joint_error"] is None or dataset.labels.multilabel or "attack_advantage" not in row:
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

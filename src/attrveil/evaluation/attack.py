"""The fresh attack: choose attacker and threshold on validation rows, score once on test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attrveil.data.dataset import Dataset
from attrveil.evaluation.intervals import difference, proportion
from attrveil.evaluation.panel import Candidate, fit_informed, fit_panel, skipped
from attrveil.evaluation.probes import Probes

PROBE_COLUMNS = {"normal": "own_adversary_accuracy", "strong": "strong_probe_accuracy"}


@dataclass(frozen=True)
class Rule:
    """Claims that a row is of class `exposed` when `candidate` scores that above `threshold`."""

    candidate: Candidate
    exposed: int
    threshold: float
    merit: float
    target: int | None  # the rule is for rows of this target class, or for all

    def advantage(self, release: Dataset) -> tuple[float, float, float]:
        """TPR − FPR on the test rows, with its interval."""
        rows = _rows_of(release.test.y, self.target)
        claimed = self.candidate.test()[rows, self.exposed] > self.threshold
        member = release.test.a[rows] == self.exposed
        return difference(claimed[member], claimed[~member])


def attack(release: Dataset, seed: int, probes: Probes | None = None) -> dict[str, Any]:
    """Attack vectors (rows, ...) or integer codes (rows,). Gives columns of results.csv."""
    candidates = fit_panel(release, seed, probes)
    accuracies = {c.name: c.validation_accuracy(release.validation.a) for c in candidates}
    best = max(candidates, key=lambda candidate: accuracies[candidate.name])
    result: dict[str, Any] = {"attacker": best.name, "validation_accuracies": accuracies}
    result |= _with_interval("attack_accuracy", proportion(best.hits(release.test.a)))
    if names := skipped(release, probes):
        result["skipped_attackers"] = ", ".join(names)
    for candidate in candidates:
        if candidate.name in PROBE_COLUMNS:
            result[PROBE_COLUMNS[candidate.name]] = float(candidate.hits(release.test.a).mean())
    if release.labels.many_classes:
        return result

    if rule := _best_rule(candidates, release, [None]):
        result |= _with_interval("attack_advantage", rule.advantage(release))
        result["advantage_attacker"] = rule.candidate.name
        result["exposed_class"] = release.labels.sensitive[rule.exposed]
    if not release.labels.multilabel and len(release.labels.target) > 1:
        informed = candidates + fit_informed(release, seed)
        if rule := _best_rule(informed, release, range(len(release.labels.target))):
            result |= _with_interval("attack_advantage_given_target", rule.advantage(release))
    return result


def _best_rule(
    candidates: list[Candidate], release: Dataset, targets: Sequence[int | None]
) -> Rule | None:
    classes = len(release.labels.sensitive)
    rules = []
    for target in targets:
        rows = _rows_of(release.validation.y, target)
        for exposed in [1] if classes == 2 else range(classes):
            member = release.validation.a[rows] == exposed
            if member.any() and not member.all():
                rules += [
                    Rule(c, exposed, *_best_threshold(c.validation[rows, exposed], member), target)
                    for c in candidates
                ]
    return max(rules, key=lambda rule: rule.merit, default=None)


def _best_threshold(scores: np.ndarray, member: np.ndarray) -> tuple[float, float]:
    """The threshold with the highest TPR − FPR, and its merit.

    The merit is that advantage less twice its largest standard error. Without the deduction a
    rare class could win by luck, and hide a real leak in another.
    """
    values, index = np.unique(scores, return_inverse=True)
    inside, outside = member.sum(), (~member).sum()
    gaps = np.bincount(index, np.where(member, -1 / inside, 1 / outside)).cumsum()
    cut = int(gaps.argmax())
    return float(values[cut : cut + 2].mean()), float(gaps[cut] - np.sqrt(1 / inside + 1 / outside))


def _rows_of(y: np.ndarray, target: int | None) -> np.ndarray:
    return np.ones(len(y), bool) if target is None else y == target


def _with_interval(name: str, values: tuple[float, float, float]) -> dict[str, Any]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))

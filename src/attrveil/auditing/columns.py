"""What each column gives away by itself, to someone who cuts one of its features in two."""

from typing import NamedTuple

import numpy as np

from attrveil.auditing.features import Block, Features
from attrveil.auditing.sample import Sample
from attrveil.certificates.intervals import difference_of_counts
from attrveil.core.assessment import Estimate
from attrveil.core.dataset import Dataset
from attrveil.findings.outcome import LeakingColumn

_TAIL = np.array([0.002, 0.005, 0.01, 0.02])
QUANTILES = np.concatenate([_TAIL, np.arange(1, 24) / 24, 1 - _TAIL])
MOST_PEOPLE = 60_000
CLEARLY_BETTER = 0.05


class Cut(NamedTuple):
    """A reading's best cut for one class. Its interval allows for every cut that was tried."""

    block: Block
    exposed: int
    advantage: Estimate

    @property
    def column(self) -> str:
        return self.block.reading.column

    @property
    def aspect(self) -> str:
        together = "all of a person's rows together" if self.block.pooled else ""
        return ", ".join(filter(None, (self.block.reading.aspect, together)))


def leaking_cuts(features: Features, sample: Sample, data: Dataset, delta: float) -> list[Cut]:
    """The cuts whose advantage is above 0. With probability `delta` at most, any is so by chance.

    A feature that has learnt nothing is tested on everyone, which finds leaks in small tables.
    """
    a, classes = sample.classes_of(data), data.attribute.classes
    everyone = np.concatenate([sample.held_out_people, sample.training_people])
    tables = []
    for block in features.blocks:
        rows = (sample.held_out_people if block.learnt else everyone)[:MOST_PEOPLE]
        below = [_below_cuts(feature, a[rows], classes) for feature in block.x[rows].T]
        tables.append((block, np.vstack(below), np.bincount(a[rows], minlength=classes)))
    # A cut can claim either side for any class. With two classes, those claims come in equal pairs.
    tried = sum(len(below) for _, below, _ in tables) * (2 if classes == 2 else 2 * classes)
    cuts = [
        Cut(block, exposed, advantage)
        for block, below, sizes in tables
        for exposed, advantage in _best_cuts(below, sizes, delta / max(1, tried)).items()
    ]
    return [cut for cut in cuts if cut.advantage.low > 0]


def leaking_columns(cuts: list[Cut], judged: list[int]) -> list[LeakingColumn]:
    """Each column by its plainest reading that is about as good as any, the worst column first.

    `judged` are the classes that a column must single out in order to determine the attribute.
    """
    by_column: dict[str, list[Cut]] = {}
    for cut in cuts:
        by_column.setdefault(cut.column, []).append(cut)
    found = []
    for column, own in by_column.items():
        best = max(own, key=lambda cut: cut.advantage.low).advantage
        good = 0.8 * best.value if best.value < 5 * CLEARLY_BETTER else best.value - CLEARLY_BETTER
        plainest = next(cut for cut in own if cut.advantage.value >= good)
        singled_out = {cut.exposed for cut in own if cut.advantage.value >= 0.99}
        determines = bool(judged) and singled_out >= set(judged)
        found.append(LeakingColumn(column, best.value, determines, plainest.aspect))
    return sorted(found, key=lambda column: -column.advantage)


def _below_cuts(feature: np.ndarray, a: np.ndarray, classes: int) -> np.ndarray:
    """For each cut and class, the people at or below the cut."""
    shares = np.bincount(a)[np.unique(a)] / len(a)  # a perfect cut leaves just one class on a side
    quantiles = np.concatenate([QUANTILES, shares, 1 - shares])
    ordered = np.sort(feature.astype(np.float32))
    cuts = np.unique(ordered[(np.round(quantiles * len(a)).astype(int) - 1).clip(0)])
    bands = np.searchsorted(cuts, feature)
    counts = np.bincount(bands * classes + a, minlength=(len(cuts) + 1) * classes)
    return counts.reshape(-1, classes).cumsum(axis=0)[:-1][cuts < ordered[-1]]


def _best_cuts(below: np.ndarray, sizes: np.ndarray, delta: float) -> dict[int, Estimate]:
    if not len(below):
        return {}
    inside = np.vstack([below, sizes - below])
    outside, others = inside.sum(axis=1, keepdims=True) - inside, sizes.sum() - sizes
    true, false = inside / np.maximum(sizes, 1), outside / np.maximum(others, 1)
    claimed = (inside + outside) / sizes.sum()
    variances = claimed * (1 - claimed) * (1 / np.maximum(sizes, 1) + 1 / np.maximum(others, 1))
    # This is near the lower limit, and far quicker to compute for every cut.
    merits = true - false - np.sqrt(-np.log(delta) * variances)
    return {
        exposed: difference_of_counts(
            inside[best, exposed], sizes[exposed], outside[best, exposed], others[exposed], delta
        )
        for exposed, best in enumerate(merits.argmax(axis=0))
        if merits[best, exposed] > 0
    }

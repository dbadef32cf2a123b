"""A reading is one way to look at one column: as an amount, as categories, as words, or by meaning.

Each gives features for the attackers, and conditions that a person could check by eye. What it
learns of the attribute it learns out of fold, so no row's feature has seen its own class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from attrveil.auditing.sample import FOLDS, HELD_OUT, Sample
from attrveil.core.arrays import robust_scores
from attrveil.synthesis.levels import CROWD

LINEAR_UP_TO = 10  # typical distances from the middle. Beyond that, an amount grows by its log.
PRIOR_ROWS = 2
BANDS = 16
QUANTILES = np.array([0.003, 0.006, 0.012, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5])
FEWEST_ROWS = 30  # of a condition, which is shown and so must be no one person's value


class Conditions(NamedTuple):
    met: sparse.csc_array  # a column for each condition, with a 1 for each row that meets it
    texts: list[str]


@dataclass(frozen=True, eq=False)
class Reading:
    column: str
    aspect: str  # such as "its spelling". Empty for the column's own value.

    learns: ClassVar[bool] = True

    @property
    def needs_sign(self) -> bool:
        """Whether the attackers get it only if it shows a sign of the attribute."""
        return True

    @property
    def subject(self) -> str:
        return f"{self.column} ({self.aspect})" if self.aspect else self.column

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        """How clearly the training rows' classes stray from what is expected, in standard errors.

        `expected` has each training row's chance of each class without this reading.
        """
        raise NotImplementedError

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        raise NotImplementedError

    def conditions(self) -> Conditions | None:
        return None


@dataclass(frozen=True, eq=False)
class Amounts(Reading):
    values: np.ndarray  # NaN where a cell has none
    spelt: Callable[[float], str] = "{:.10g}".format
    always: bool = False  # it needs no sign, as it may tell only in combination

    learns = False

    @property
    def needs_sign(self) -> bool:
        return bool(self.aspect) and not self.always

    def bands(self, count: int = BANDS) -> np.ndarray:
        """Each row's band, of about equally many rows."""
        known = self.values[~np.isnan(self.values)]
        edges = np.quantile(known, np.linspace(0, 1, count + 1)[1:], method="lower")
        return np.searchsorted(edges, self.values).astype(np.min_scalar_type(count))

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        return _sign(self.bands(), sample, a, expected)

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        scores = np.nan_to_num(robust_scores(self.values))
        beyond = np.maximum(np.abs(scores) - LINEAR_UP_TO, 0)
        tamed = scores.clip(-LINEAR_UP_TO, LINEAR_UP_TO) + np.sign(scores) * np.log1p(beyond)
        return tamed[:, None]

    def conditions(self) -> Conditions:
        known = self.values[~np.isnan(self.values)]
        met, texts = [], []
        for sign, shares, end in (("≤", QUANTILES, known.min()), ("≥", 1 - QUANTILES, known.max())):
            for cut in np.unique(np.quantile(known, shares, method="nearest")):
                met.append(self.values <= cut if sign == "≤" else self.values >= cut)
                is_shared = (known == cut).sum() >= CROWD
                shown = cut if is_shared else _just_beyond(cut, known, 1 if sign == "≤" else -1)
                texts.append(f"{self.subject} {'=' if cut == end else sign} {self.spelt(shown)}")
        return common_conditions(sparse.csc_array(np.column_stack(met)), texts.__getitem__)


@dataclass(frozen=True, eq=False)
class Categories(Reading):
    codes: np.ndarray
    names: Sequence[str] | None  # None if a category cannot be put in words

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        return _sign(self.codes, sample, a, expected)

    def marks(self, most: int) -> np.ndarray:
        """A feature of 0 or 1 for each of the commonest categories."""
        counts = np.bincount(self.codes)
        commonest = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else most]
        return self.codes[:, None] == commonest[counts[commonest] >= 5]

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        """How much each row's category raises the log odds of each class."""

        def learnt(taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
            counts = _counts(self.codes[taught], a[taught], int(self.codes.max()) + 1, classes)
            prior = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
            rows = counts.sum(axis=1, keepdims=True)
            shares = (counts + PRIOR_ROWS * prior) / (rows + PRIOR_ROWS)
            return (np.log(shares / (1 - shares)) - np.log(prior / (1 - prior)))[self.codes[asked]]

        return out_of_fold(learnt, sample, classes)

    def conditions(self) -> Conditions | None:
        names, rows = self.names, np.arange(len(self.codes))
        if names is None:
            return None
        met = sparse.csc_array((np.ones(len(rows), bool), (rows, self.codes)))
        return common_conditions(met, lambda code: f"{self.subject} = {quoted_cell(names[code])}")


def _just_beyond(cut: float, known: np.ndarray, direction: int) -> float:
    """A short number that divides the people as the cut does, and is nobody's own."""
    gap = direction * (known - cut)
    following = cut + direction * gap[gap > 0].min(initial=abs(cut) + 1)
    middles = (float(f"{cut / 2 + following / 2:.{digits}g}") for digits in range(1, 18))
    return next((m for m in middles if min(cut, following) < m < max(cut, following)), cut)


def out_of_fold(
    learnt: Callable[[np.ndarray, np.ndarray], np.ndarray], sample: Sample, classes: int
) -> np.ndarray:
    """`learnt` gives a score of each class for some rows, having been taught by others."""
    scores, trains = np.zeros((len(sample.folds), classes), np.float32), sample.folds != HELD_OUT
    for fold in (*range(FOLDS), HELD_OUT):
        asked = sample.folds == fold
        if asked.any():
            scores[asked] = learnt(np.flatnonzero(trains & ~asked), np.flatnonzero(asked))
    return scores[:, 1:] if classes == 2 else scores


def _counts(codes: np.ndarray, a: np.ndarray, categories: int, classes: int) -> np.ndarray:
    cells = codes.astype(np.int64) * classes + a
    return np.bincount(cells, minlength=categories * classes).reshape(-1, classes)


def class_chances(codes: np.ndarray, sample: Sample, a: np.ndarray) -> np.ndarray:
    """For each training row, the share of each class among the training rows with its code."""
    rows = sample.data.train.x
    counts = _counts(codes[rows], a[rows], int(codes.max()) + 1, a.max() + 1)
    return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[codes[rows]]


def _sign(codes: np.ndarray, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
    """Pearson's statistic for the worst class; or one category's, as that can drown in the sum."""
    rows = sample.data.train.x
    members = sparse.csr_array((np.ones(len(rows)), (codes[rows], np.arange(len(rows)))))
    counts = _counts(codes[rows], a[rows], members.shape[0], expected.shape[1])
    shared = counts.sum(axis=1) > 1
    counts, members = counts[shared], members[np.flatnonzero(shared)]
    if len(counts) < 2:
        return 0
    means, variances = members @ expected, members @ (expected * (1 - expected))
    shares = means / counts.sum(axis=1, keepdims=True)
    squares = (counts - means) ** 2 / np.maximum(variances, 1e-9)
    # The variance of a square is 2 for large counts, and more for small ones.
    varies = variances > 1e-6
    spread = varies * (2 + (1 - 6 * shares * (1 - shares)) / np.maximum(variances, 1e-9))
    overall = (squares - varies).sum(axis=0) / np.sqrt(np.maximum(spread.sum(axis=0), 1))
    single = np.sqrt(np.where(variances >= 3, squares, 0).max()) - 1
    return float(max(overall.max(), single))


def common_conditions(met: sparse.csc_array, text_of: Callable[[int], str]) -> Conditions:
    rows = np.diff(met.indptr)
    common = np.flatnonzero((rows >= FEWEST_ROWS) & (rows < met.shape[0]))
    return Conditions(met[:, common].astype(bool), [text_of(index) for index in common.tolist()])


def quoted_cell(text: str) -> str:
    return f"'{text[:40]}…'" if len(text) > 40 else f"'{text}'"

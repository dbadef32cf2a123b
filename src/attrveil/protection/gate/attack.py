"""A quick attack on a release: the audit's readings, and boosted trees for each class."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from attrveil.auditing.cells import readings_of, readings_of_id, readings_of_order
from attrveil.auditing.features import features_of
from attrveil.auditing.readings import Reading
from attrveil.auditing.sample import Sample
from attrveil.certificates.intervals import difference_of_counts
from attrveil.core.assessment import Estimate
from attrveil.core.attribute import Attribute
from attrveil.core.late import lightgbm
from attrveil.files.column import Column
from attrveil.files.table import Table
from attrveil.protection.gate.evidence import Part, Parts

TRAINING_SHARE = 0.45
CLOSELY_READ = 6  # columns. The others are read by their value alone.
MOST_CHARACTERS = 400_000  # of one column
# A split must gain what chance seldom gives, so the trees need no rows on which to stop.
TREES = {
    **{"objective": "binary", "learning_rate": 0.4, "num_leaves": 8, "min_gain_to_split": 10},
    **{"min_data_in_leaf": 4, "min_data_in_bin": 1, "lambda_l2": 1, "max_bin": 63},
    **{"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1},
}
ROUNDS = 20


def readings_of_release(table: Table, parts: Parts) -> Iterator[Reading]:
    for count, (name, (part, _)) in enumerate(parts.items()):
        if part is Part.ORDER:
            yield from readings_of_order(table.row_numbers)
            continue
        column = _shortened(table[name])
        yield from islice(readings_of(column, False), None if count < CLOSELY_READ else 2)
        if part in (Part.ID, Part.INDEX):
            yield from readings_of_id(column)


class Judged(NamedTuple):
    """One attribute of the sampled people."""

    a: np.ndarray
    classes: list[int]  # that are judged, each against all the rest
    strata: np.ndarray  # the given values, within which people are compared


@dataclass(frozen=True)
class GateAttack:
    table: Table
    readings: list[Reading]
    judged: Judged
    delta: float  # the chance that a class's lower limit is too high

    def advantage(self, exposed: int, columns: set[str] | None = None) -> Estimate:
        """Of trees that get the readings of these columns, or of all, on the held-out people."""
        x, owners = self._features
        x = x if columns is None else x[:, np.isin(owners, list(columns))]
        data, strata, member = self._sample.data, self.judged.strata, self.judged.a == exposed
        train, test, claimed = data.train.x, data.test.x, np.zeros(len(data.test), bool)
        if x.any() and 0 < member[train].sum() < len(train):
            # The trees start from what the given value says, and claim those whom they raise.
            sums = [
                np.bincount(strata[train], own, strata.max() + 1)
                for own in (member[train], ~member[train])
            ]
            odds = (sums[0] + member[train].mean()) / (sums[1] + 1 - member[train].mean())
            rows = lightgbm.Dataset(x[train], member[train], init_score=np.log(odds)[strata[train]])
            trees = lightgbm.train(TREES | {"feature_pre_filter": False}, rows, ROUNDS)
            claimed = np.asarray(trees.predict(x[test], raw_score=True, num_threads=1)) > 0
        return _within_strata(claimed, member[test], strata[test], self.delta)

    @cached_property
    def _sample(self) -> Sample:
        attribute = Attribute(tuple(map(str, range(self.judged.a.max() + 1))))
        return Sample.of_people(self.table, self.judged.a, attribute, TRAINING_SHARE)

    @cached_property
    def _features(self) -> tuple[np.ndarray, list[str]]:
        features = features_of(self.readings, self._sample, self._sample.data)
        parts = [np.empty((len(self.table), 0)), *(block.x for block in features.blocks)]
        return np.hstack(parts, dtype=np.float32), features.columns


def _within_strata(
    claimed: np.ndarray, member: np.ndarray, strata: np.ndarray, delta: float
) -> Estimate:
    """The mean of the strata's advantages, with Mantel and Haenszel's weights."""
    sizes = np.array([np.bincount(strata, side) for side in (member, ~member)])
    hits = np.array([np.bincount(strata, side & claimed) for side in (member, ~member)])
    has_both = sizes.all(axis=0)
    if not has_both.any():
        return Estimate(0, -1, 1)
    sizes, hits = sizes[:, has_both], hits[:, has_both]
    weights = sizes.prod(axis=0) / sizes.sum(axis=0)
    weights /= weights.sum()
    shares, trials = (hits / sizes) @ weights, 1 / ((1 / sizes) @ weights**2)
    first, second = np.minimum(shares * trials, trials)
    return difference_of_counts(first, trials[0], second, trials[1], delta)


def _shortened(column: Column) -> Column:
    """Long texts are read only from their start, or they would take all the time."""
    if column.cells.dtype.kind != "O":
        return column
    (of_row, texts), most = column.written, max(24, MOST_CHARACTERS // len(column.written.texts))
    if texts.str.len().mean() <= 2 * most:
        return column
    cells = texts.str[:most].take(of_row).set_axis(column.cells.index)
    return Column(cells.rename(column.name), column.notation)

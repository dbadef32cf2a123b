"""Finding the rules that every row obeys, and that chance would not have given."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from attrveil.synthesis.grids import Grid
from attrveil.synthesis.levels import FEW_NUMBERS, RARE, UNKNOWN, Cells, Levels
from attrveil.synthesis.rules import Apart, Determines, Ordered, Rule, Sum

MOST_COLUMNS, MOST_CATEGORY_COLUMNS, MOST_CATEGORIES = 400, 100, 200
SAMPLE_ROWS = 2000  # a rule is tried on these before it is tried on all
# For a rule to count, this many rows would break it if its columns were unrelated.
LEAST_EXPECTED, LEAST_EXPECTED_TO_DETERMINE = 5, 15
MOSTLY = 0.95


@dataclass(frozen=True)
class Discovery:
    cells: list[Cells]
    levels: list[Levels]
    codes: np.ndarray
    sample: np.ndarray  # some random rows

    def rules(self) -> list[Rule]:
        columns = [c for c, own in enumerate(self.levels) if len(own) > 1 and own.unit != "place"]
        columns = columns[:MOST_COLUMNS]
        numeric = [column for column in columns if len(self.levels[column].numbers) > 1]
        sums = list(self._sums(numeric))
        summed = [set(rule.columns) for rule in sums]
        # A sum's own levels only approximate it, so they cannot settle its parts.
        lookups = [r for r in self._lookups(columns) if not any({*r.columns} <= s for s in summed)]
        return [*sums, *lookups, *self._orders(numeric), *self._separations(columns)]

    def _sums(self, columns: list[int]) -> Iterator[Sum]:
        """Each column is regressed on those with a coarser grid, so the finest one is derived."""
        if len(columns) < 2:
            return
        columns = sorted(columns, key=lambda column: _fineness(self.levels[column]))
        blanks = sum((self.cells[column].of_row >= 0).astype(int) for column in columns)
        fullest = np.argsort(blanks, kind="stable")[:SAMPLE_ROWS]
        x, parts = self._numbers(columns, fullest), [0]
        for place in range(1, len(columns)):
            own = x[~np.isnan(x[:, place])]
            signs = _rounded_regression(np.nan_to_num(own[:, parts]), own[:, place])
            used = [columns[part] for part, sign in zip(parts, signs, strict=True) if sign]
            rule = self._sum(used, signs[signs != 0], columns[place])
            if rule:
                yield rule
            else:
                parts.append(place)

    def _sum(self, parts: list[int], signs: np.ndarray, total: int) -> Sum | None:
        if not parts or (np.abs(signs) > 1).any():
            return None
        terms = self._numbers([*parts, total], slice(None)) * [*-signs, 1]
        terms = terms[~np.isnan(terms).any(axis=1)]
        if len(np.unique(terms[:SAMPLE_ROWS, -1])) < 2 or len(terms) < 20 + len(parts):
            return None
        left = terms.sum(axis=1)
        constant = float(f"{np.median(left):.12g}") if abs(np.median(left)) > 1e-9 else 0.0
        if (np.abs(left - constant) > 1e-11 * np.abs(terms).sum(axis=1)).any():
            return None
        return Sum((*parts, total), tuple(signs.astype(int).tolist()), constant)

    def _lookups(self, columns: list[int]) -> Iterator[Determines]:
        """People who share their cell of one column are compared, in pairs, in all the others."""
        filled = np.column_stack(
            [~own.is_blank[self.codes[:, c]] for c, own in enumerate(self.levels)]
        )
        for first in columns:
            identities, rows = self.cells[first].identities, np.flatnonzero(filled[:, first])
            rows = rows[np.argsort(identities[rows], kind="stable")]
            are_pair = np.flatnonzero(np.diff(identities[rows]) == 0)
            tried = are_pair[:: 1 + len(are_pair) // SAMPLE_ROWS]
            one, other = rows[tried], rows[tried + 1]
            differ = (self.codes[one] != self.codes[other]) & filled[one] & filled[other]
            for second in np.intersect1d(np.flatnonzero(~differ.any(axis=0)), columns).tolist():
                own = rows[filled[rows, second]]
                if second != first and (rule := self._lookup(first, second, own, identities[own])):
                    yield rule

    def _lookup(
        self, first: int, second: int, rows: np.ndarray, identities: np.ndarray
    ) -> Determines | None:
        """The `rows` are those that have both cells, in the order of the first's `identities`."""
        causes, effects = self.codes[rows, first], self.codes[rows, second]
        are_pair, shares = np.diff(identities) == 0, np.bincount(effects) / max(1, len(rows))
        expected = are_pair.sum() * (1 - (shares**2).sum())
        if expected < LEAST_EXPECTED_TO_DETERMINE or np.diff(effects)[are_pair].any():
            return None
        # A level that is the mean of several numbers implies what most of its people have.
        size = len(self.levels[second])
        pairs, people = np.unique(causes.astype(np.int64) * size + effects, return_counts=True)
        implied = np.full(len(self.levels[first]), UNKNOWN, np.int32)
        for cause, effect in np.column_stack(np.divmod(pairs, size))[
            np.argsort(people, kind="stable")
        ]:
            implied[cause] = effect
        if (rare := self.levels[first].code_of(RARE)) != UNKNOWN:
            implied[rare] = UNKNOWN
        agree = (implied[causes] == effects)[causes != rare]
        return (
            Determines((first, second), implied) if len(agree) and agree.mean() >= MOSTLY else None
        )

    def _orders(self, columns: list[int]) -> Iterator[Ordered]:
        x = self._numbers(columns, self.sample)
        for place, first in enumerate(columns):
            highest = self.levels[first].numbers[-1]
            for second in np.array(columns)[~(x[:, [place]] > x).any(axis=0)].tolist():
                other = self.levels[second]
                if (
                    second == first
                    or other.unit != self.levels[first].unit
                    or highest <= other.numbers[0]
                ):
                    continue
                both = self._numbers([first, second], slice(None))
                low, high = both[~np.isnan(both).any(axis=1)].T
                expected = np.searchsorted(np.sort(high), low).sum() / max(1, len(low))
                if expected >= LEAST_EXPECTED and (low <= high).all() and (low < high).any():
                    yield Ordered((first, second), strictly=bool((low < high).all()))

    def _separations(self, columns: list[int]) -> Iterator[Apart]:
        categories = {column: categories_of(self.levels[column]) for column in columns}
        varied = [column for column, own in categories.items() if np.ptp(own)]
        of_row = {c: categories[c][self.codes[:, c]] for c in varied[:MOST_CATEGORY_COLUMNS]}
        for pair in combinations(of_row, 2):
            first, second = (of_row[column] for column in pair)
            height, width = (categories[column].max() + 1 for column in pair)
            met = np.bincount(first * width + second, minlength=height * width).reshape(-1, width)
            expected = np.outer(met.sum(axis=1), met.sum(axis=0)) / len(first)
            never = (met == 0) & (expected >= LEAST_EXPECTED)
            never[OTHER] = never[:, OTHER] = False
            if never.any():
                yield Apart(pair, tuple(categories[column] for column in pair), never)

    def _numbers(self, columns: list[int], rows: np.ndarray | slice) -> np.ndarray:
        numbers = [self.cells[column].numbers[rows] for column in columns]
        return np.column_stack(numbers) if numbers else np.empty((0, 0))


OTHER, ANY_NUMBER = 0, 1  # the first two categories of any column


def categories_of(levels: Levels) -> np.ndarray:
    """Each level's category. Many different numbers are one, and so are the rarest words."""
    categories, common = np.full(len(levels), OTHER, np.int32), levels.categories(MOST_CATEGORIES)
    if len(levels.numbers) > FEW_NUMBERS:
        categories[: len(levels.numbers)] = ANY_NUMBER
    categories[common] = 2 + np.arange(len(common))
    return categories


def _fineness(levels: Levels) -> float:
    """How many steps of its grid a column spans."""
    grid = Grid.of(levels.numbers, levels.unit)
    return float(np.ptp(levels.numbers) * grid.scale / grid.step) if grid else np.inf


def _rounded_regression(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if len(y) < 2:
        return np.zeros(x.shape[1])
    with np.errstate(all="ignore"):  # numbers near the limits of floats are no sums
        x, y = x - x.mean(axis=0), y - y.mean()
        lengths = np.linalg.norm(x, axis=0)
        x = np.nan_to_num(x / lengths)
        weights = np.linalg.solve(x.T @ x + 1e-12 * np.eye(x.shape[1]), x.T @ y)
        return np.nan_to_num(weights / lengths, posinf=0, neginf=0).round()

"""Finding people who have several rows, from the data alone.

Rows that share a person's key also share the attribute, and are far more alike than rows whose keys
are merely next to each other. A measurement fails that test: rows with neighbouring values are
about as alike as rows with equal ones.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.randomness import stream
from attrveil.files.column import Column
from attrveil.files.table import Table

MOST_ROWS, MOST_KEY_COLUMNS, MOST_COMPARED = 50_000, 4, 30
FEWEST_KEYS, PAIRS_A_KEY = 20, 5
SHARED = 0.9  # how far beyond chance a person's rows agree on the attribute, at least
# How much more alike another column must be under equal keys than under neighbouring ones. Words
# need more, since people who share a first name or a town are alike too.
ALIKE_UNDER_CODES, ALIKE_UNDER_WORDS = 0.3, 0.6
NUMBERED = r"^(\S*\d\S*)[-_/#:]\w{1,8}$"
LEAST_EXCESS = 0.1  # other rows of the same person, for the average row


class Repeats(NamedTuple):
    columns: list[str]  # whose values mark a person. Empty if whole rows are copied.
    rows: int
    people: int
    by_start: bool = False  # the column's cells end in what numbers a person's rows


class Pairs(NamedTuple):
    first: np.ndarray
    second: np.ndarray


def find_repeats(table: Table, a: np.ndarray) -> Repeats | None:
    """`table` lacks the sensitive columns, and `a` has each row's class."""
    rows = stream(0, "repeats").permutation(len(table))[:MOST_ROWS]
    if len(rows) < 2 * FEWEST_KEYS or len(np.unique(a[rows])) < 2:
        return None
    search = _Search(table.take(rows), a[rows], len(table) / len(rows))
    for columns in search.possible_keys():
        if search.marks_people(columns):
            return Repeats(columns, len(table), len(np.unique(table.select(columns).row_hashes())))
    for name in (name for name in table if _are_numbered_ids(table[name])):
        of_row, texts = table[name].stripped
        stems = texts.str.replace(NUMBERED, r"\1", regex=True).take(of_row).array
        shortened = Table(table.cells.assign(**{name: stems}), table.notation).take(rows)
        if _Search(shortened, a[rows], search.scale).marks_people([name]):
            return Repeats([name], len(table), len(stems.unique()), by_start=True)
    # A column in which hardly any value repeats may be what numbers the copies.
    return find_copies(Table(table.cells[list(search.codes)].assign(**{"": a})).row_hashes())


def find_copies(hashes: np.ndarray) -> Repeats | None:
    """Whether rows, given by their hashes, repeat as independent draws from no population would.

    With nₖ the number of distinct rows that occur k times, k! nₖ is log-convex for such draws. A
    file that was pasted in twice has a spike instead.
    """
    copies = np.unique(hashes, return_counts=True)[1]
    n = np.bincount(copies, minlength=copies.max() + 2).astype(float)
    k = np.arange(2, len(n) - 1)
    most, least = (np.sqrt(n) + 2) ** 2, np.maximum(np.sqrt(n) - 2, 0) ** 2  # within chance
    spikes = k[k * least[k] ** 2 > (k + 1) * most[k - 1] * most[k + 1]]
    are_copies = (n[spikes] * spikes * (spikes - 1)).sum() > LEAST_EXCESS * len(hashes)
    return Repeats([], len(hashes), len(copies)) if are_copies else None


def _are_numbered_ids(column: Column) -> bool:
    """Whether the cells are ids such as C1000-01."""
    if Column(column.cells[:50]).stripped.texts.str.fullmatch(NUMBERED).mean() < 0.9:
        return False
    return len(column.stripped.texts) > len(column) / 2 and not column.is_mostly_times


class _Search:
    def __init__(self, table: Table, a: np.ndarray, scale: float) -> None:
        """`scale` is the number of the file's rows for each of these."""
        self.table, self.a, self.scale = table, a, scale
        self.chance = float(((np.bincount(a) / len(a)) ** 2).sum())
        codes = {name: _codes(table[name]) for name in table}
        self.codes = {name: own for name, own in codes.items() if self._repeats_enough(own)}
        self.compared = [name for name, own in codes.items() if own.max() > 0][:MOST_COMPARED]
        self.ordered = cache(lambda name: _ranks(table[name]))

    def possible_keys(self) -> Iterator[list[str]]:
        """Each column, and then ever longer combinations, in case the file has lost its ids."""
        # A person's id has more values than their date of birth, though both mark them.
        by_values = sorted(self.codes, key=lambda name: -self.codes[name].max())
        yield from ([name] for name in by_values)
        columns: list[str] = []
        # A column that settles the attribute would make any combination share it.
        rest = [name for name in self.codes if self._agreement(self.codes[name]) < SHARED]
        rest = sorted(rest, key=lambda name: -self._promise([name]))[:MOST_COMPARED]
        while rest and len(columns) < MOST_KEY_COLUMNS:
            columns = [*columns, max(rest, key=lambda name: self._promise([*columns, name]))]
            rest.remove(columns[-1])
            yield columns

    def marks_people(self, columns: list[str]) -> bool:
        if not set(columns) <= set(self.codes):
            return False
        key = self._key(columns)
        if not self._repeats_enough(key) or self._agreement(key) < SHARED:
            return False
        if len(np.unique(key[_same_key(key).first])) < FEWEST_KEYS:
            return False
        places = _combined([self.ordered(name)[0] for name in columns])
        is_code = len(columns) > 1 or _is_code(self.table[columns[0]])
        scattered = abs(self._beyond_chance(_next_key(places))) < 0.3
        if len(columns) == 1 and is_code and scattered:
            return True
        # Within a class, or all that follows from the attribute would count as likeness.
        within = _combined([self.a, places])
        same, neighbours = _same_key(within), _next_key(within)
        if len(columns) > 1:  # what one of the columns explains is no sign of a person
            rivals = [_same_key(_combined([self.a, self.codes[name]])) for name in columns]
        else:
            rivals = []
        least = ALIKE_UNDER_CODES if is_code else ALIKE_UNDER_WORDS
        return any(
            self._contrast(name, same, [neighbours, *rivals]) >= least
            for name in self.compared
            if name not in columns
        )

    def _key(self, columns: list[str]) -> np.ndarray:
        return _combined([self.codes[name] for name in columns])

    def _repeats_enough(self, key: np.ndarray) -> bool:
        sizes = np.bincount(key[key >= 0])
        return bool((sizes * (sizes - 1)).sum() / len(key) * self.scale > LEAST_EXCESS)

    def _promise(self, columns: list[str]) -> float:
        key = self._key(columns)
        repeating = 1 - len(np.unique(key[key >= 0])) / max(1, (key >= 0).sum())
        return self._agreement(key, every_pair=True) * np.sqrt(repeating)

    def _agreement(self, key: np.ndarray, every_pair: bool = False) -> float:
        return self._beyond_chance(_same_key(key, len(key) if every_pair else PAIRS_A_KEY))

    def _beyond_chance(self, pairs: Pairs) -> float:
        """How often pairs have the same class: 1 if always, and 0 if as often as any two rows."""
        if not len(pairs.first):
            return 0
        agreeing = np.mean(self.a[pairs.first] == self.a[pairs.second])
        return float((agreeing - self.chance) / (1 - self.chance))

    def _contrast(self, name: str, same: Pairs, others: list[Pairs]) -> float:
        """How much closer a column is in the `same` pairs than in any others, beyond doubt."""
        places, is_number = self.ordered(name)

        def distances(pairs: Pairs) -> np.ndarray:
            gaps = np.abs(places[pairs.first] - places[pairs.second])
            return gaps if is_number else np.minimum(gaps, 1)

        usual, close = distances(_same_key(self.a, len(self.a))).mean(), distances(same)
        nearest = min(map(distances, others), key=np.mean)
        doubt = 2 * np.sqrt(close.var() / len(close) + nearest.var() / len(nearest))
        return float((nearest.mean() - close.mean() - doubt) / usual) if usual else 0


def _is_code(column: Column) -> bool:
    """Whether the cells have digits, as ids do, and are neither dates nor fractions."""
    has_fractions = (column.numbers[np.isfinite(column.numbers)] % 1).any()
    has_digits = column.stripped.texts.str.contains(r"\d").mean() > 0.5
    return has_digits and not has_fractions and not column.is_mostly_times


def _ranks(column: Column) -> tuple[np.ndarray, bool]:
    """Each row's rank in the column, and whether near ranks mean near values."""
    values = pd.Series(column.times if column.is_mostly_times else column.numbers)
    is_number = values.count() >= 0.9 * (~column.is_blank).sum()
    ranked = values if is_number else column.stripped.texts.take(column.stripped.of_row)
    ranks = ranked.rank(method="min", na_option="top").to_numpy(np.int64)
    return np.where(column.is_blank, -1, ranks), bool(is_number)


def _codes(column: Column) -> np.ndarray:
    """A number for each distinct value, and −1 for a blank."""
    if column.holds_numbers:
        return pd.factorize(column.cells)[0]
    of_row, texts = column.stripped
    codes = np.where(column.is_blank, np.nan, pd.factorize(texts.str.lower())[0][of_row])
    return pd.factorize(codes)[0]


def _combined(columns: list[np.ndarray]) -> np.ndarray:
    """The rank of each row's combination, with the last column varying fastest; −1 for a blank."""
    key = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        key = np.unique(key * (codes.max() + 2) + codes, return_inverse=True)[1]
    return np.where(np.min(columns, axis=0) < 0, -1, key)


def _sorted_rows(key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have a key, in its order; where each key starts among them; and its size."""
    order = np.argsort(key, kind="stable")[(key < 0).sum() :]
    _, starts, sizes = np.unique(key[order], return_index=True, return_counts=True)
    return order, starts, sizes


def _same_key(key: np.ndarray, most: int = PAIRS_A_KEY) -> Pairs:
    """A few pairs of each key's rows, so that a placeholder for many people weighs little."""
    order, starts, sizes = _sorted_rows(key)
    place = np.arange(len(order)) - np.repeat(starts, sizes)
    later = np.flatnonzero((place > 0) & (place <= most))
    return Pairs(order[later - 1], order[later])


def _next_key(key: np.ndarray) -> Pairs:
    """A few pairs of a row of each key and a row of the key after it."""
    order, starts, sizes = _sorted_rows(key)
    turns = np.arange(PAIRS_A_KEY)
    has_turn = np.minimum(sizes[:-1], sizes[1:])[:, None] > turns
    first, second = ((part[:, None] + turns)[has_turn] for part in (starts[:-1], starts[1:]))
    return Pairs(order[first], order[second])

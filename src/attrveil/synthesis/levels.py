"""The values that a generator may give a column. None is a value of fewer than `CROWD` people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from attrveil.core.storage import Part
from attrveil.synthesis.grids import Grid, Unit, on_calendar

CROWD = 5
RARE = "(rare)"
UNKNOWN = -1  # the code of a cell that no level stands for
FEW_NUMBERS = 25  # so few may well be codes, and count as categories too


class Cells(NamedTuple):
    """A column in which each row has a number or a word."""

    numbers: np.ndarray  # NaN for a word
    of_row: np.ndarray  # each row's place in `words`, or −1 for a number
    words: Sequence[str] = ()
    # What each word comes to if its spelling is ignored, with "" for a blank. By default, itself.
    gists: Sequence[str] = ()
    unit: Unit = "amount"

    @classmethod
    def of_numbers(cls, numbers: np.ndarray, unit: Unit = "amount") -> "Cells":
        return cls(numbers.astype(np.float64), np.full(len(numbers), -1), unit=unit)

    @classmethod
    def of_words(cls, of_row: np.ndarray, words: Sequence[str]) -> "Cells":
        return cls(np.full(len(of_row), np.nan), of_row, words)

    def take(self, rows: np.ndarray) -> "Cells":
        return self._replace(numbers=self.numbers[rows], of_row=self.of_row[rows])

    @property
    def word_counts(self) -> np.ndarray:
        return np.bincount(self.of_row + 1, minlength=len(self.words) + 1)[1:]

    @property
    def identities(self) -> np.ndarray:
        """A whole number for each row, which two rows share if they have the same cell."""
        ranks = np.unique(self.numbers, return_inverse=True)[1]
        return np.where(self.of_row < 0, len(self.words) + ranks, self.of_row)


@dataclass(frozen=True, eq=False)
class Levels(Part):
    """A cell's code is its place among the numbers, and then the words."""

    numbers: np.ndarray  # ascending
    words: tuple[str, ...]
    gists: tuple[str, ...]
    counts: np.ndarray  # of the people at each level
    unit: Unit
    scale: float  # a number times this is whole; or 0, if the numbers are on no grid

    @classmethod
    def of(cls, cells: Cells, everyone: Cells) -> tuple["Levels", np.ndarray]:
        """The levels, and each row's code. `everyone` has these rows, and may have others."""
        is_number = cells.of_row < 0
        values, of_row, sizes = np.unique(
            cells.numbers[is_number], return_inverse=True, return_counts=True
        )
        all_values, holders = np.unique(everyone.numbers[everyone.of_row < 0], return_counts=True)
        grid = Grid.of(all_values, cells.unit)
        crowded = _crowded(values, sizes, cells.unit, grid, avoided=all_values[holders < CROWD])
        numbers = np.unique(crowded[~np.isnan(crowded)])
        gist_of = _common_words(cells)

        def levels(counts: np.ndarray) -> "Levels":
            words, gists = tuple(gist_of), tuple(gist_of.values())
            return cls(numbers, words, gists, counts, cells.unit, grid.scale if grid else 0)

        codes = levels(np.empty(0)).codes_of(cells)
        if len(numbers):
            codes[is_number] = np.searchsorted(numbers, crowded)[of_row]
        if (lost := codes == UNKNOWN).sum() >= CROWD or lost.all():
            codes[lost], gist_of[RARE] = len(numbers) + len(gist_of), RARE
        else:  # they are too few even to be called rare
            codes[lost] = np.bincount(codes[~lost]).argmax()
        return levels(np.bincount(codes, minlength=len(numbers) + len(gist_of))), codes

    def __len__(self) -> int:
        return len(self.counts)

    def codes_of(self, cells: Cells) -> np.ndarray:
        """A number's code is that of the nearest. An unknown word is `RARE`, if that is a level."""
        first = len(self.numbers)
        by_word = {word: code for code, word in enumerate(self.words, first)}
        by_gist = {gist: code for code, gist in reversed(list(enumerate(self.gists, first)))}
        other = by_word.get(RARE, UNKNOWN)
        pairs = zip(cells.words, cells.gists or cells.words, strict=True)
        of_word = [by_word.get(word, by_gist.get(gist, other)) for word, gist in pairs]
        codes = np.array([*of_word, other], np.int32)[cells.of_row]
        if first:
            codes[cells.of_row < 0] = self.nearest(cells.numbers[cells.of_row < 0])
        return codes

    def nearest(self, numbers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.numbers[:-1] / 2 + self.numbers[1:] / 2, numbers)

    def cells_of(self, codes: np.ndarray) -> Cells:
        of_row = np.maximum(codes - len(self.numbers), -1)
        return Cells(self.each_number[codes], of_row, self.words, self.gists, self.unit)

    @cached_property
    def each_number(self) -> np.ndarray:
        return np.concatenate([self.numbers, np.full(len(self.words), np.nan)])

    @cached_property
    def is_blank(self) -> np.ndarray:
        return np.array([*[False] * len(self.numbers), *(not gist for gist in self.gists)])

    def code_of(self, word: str) -> int:
        return len(self.numbers) + self.words.index(word) if word in self.words else UNKNOWN

    def categories(self, most: int) -> np.ndarray:
        """The codes of the commonest levels that are words, or are among few numbers."""
        first = len(self.numbers) if len(self.numbers) > FEW_NUMBERS else 0
        return first + np.argsort(-self.counts[first:], kind="stable")[:most]


def _crowded(
    values: np.ndarray, sizes: np.ndarray, unit: Unit, grid: Grid | None, avoided: np.ndarray
) -> np.ndarray:
    """What stands for each of the ascending values, which have that many people. NaN if nothing.

    A common value stands for itself. Between two of those, rare ones form runs of `CROWD` people or
    more, and get their run's mean. Too few for a run get the nearest common value.
    """
    crowded, common = values.copy(), np.flatnonzero(sizes >= CROWD)
    people = np.concatenate([[0], np.cumsum(sizes)])
    end_of_run = np.searchsorted(people, people + CROWD).tolist()  # by its start
    run, runs = np.full(len(values), -1), 0
    for start, stop in zip(
        [0, *(common + 1).tolist()], [*common.tolist(), len(values)], strict=True
    ):
        while end_of_run[start] <= stop:
            end = end_of_run[start] if end_of_run[end_of_run[start]] <= stop else stop
            run[start:end], runs, start = runs, runs + 1, end

    inside = run >= 0
    shares = sizes[inside] / np.bincount(run[inside], sizes[inside])[run[inside]]
    means = np.bincount(run[inside], shares * values[inside])
    if grid and runs and unit == "time":
        clocks = np.bincount(run[inside], shares * (values[inside] % 1))
        middles = values[inside][
            np.searchsorted(run[inside], np.arange(runs)) + np.bincount(run[inside]) // 2
        ]
        means = on_calendar(grid, means, clocks, middles, values, avoided)
    elif grid and runs:
        means = grid.nearest(means, avoided, values[[0, -1]])
    crowded[inside] = means[run[inside]]
    lone, kept = ~inside & (sizes < CROWD), values[common]
    nearest = np.searchsorted(kept[:-1] / 2 + kept[1:] / 2, values[lone])
    crowded[lone] = kept[nearest] if len(kept) else np.nan
    return crowded


def _common_words(cells: Cells) -> dict[str, str]:
    """Each word that stays, with its gist, the commonest first. A blank is nobody's own value."""
    counts, gists = cells.word_counts, cells.gists or cells.words
    people = dict.fromkeys(gists, 0)
    for gist, count in zip(gists, counts.tolist(), strict=True):
        people[gist] += count
    found: dict[str, str] = {}
    for place in sorted(
        np.flatnonzero(counts).tolist(), key=lambda at: (-counts[at], cells.words[at])
    ):
        word, gist = cells.words[place], gists[place]
        if word != RARE and (counts[place] >= CROWD or people[gist] >= (CROWD if gist else 1)):
            found[word], people[gist] = gist, 0  # its rarer spellings become this one
    return found

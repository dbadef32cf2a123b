"""The release of `match` for a table."""

from dataclasses import dataclass

import numpy as np

from attrveil.core.dataset import Split
from attrveil.core.storage import Part
from attrveil.encoders.matches import Matching
from attrveil.encoders.table_model import People, TableModel
from attrveil.synthesis.levels import Cells


@dataclass(frozen=True, eq=False)
class Layout(Part):
    """Which of a row's features belong to which of its table's columns."""

    numbers: tuple[int | None, ...]  # for each column, the feature of its number if it has one
    marks: tuple[tuple[int, ...], ...]  # and those of its words
    embedded: tuple[int, ...]
    # What each feature is when it marks nothing, and when it marks its word.
    off: np.ndarray
    on: np.ndarray

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        categories: list[list[int]],
        marked_numbers: list[list[int]],
        embedded: list[int],
    ) -> "Layout":
        marks = [*categories, *(features[1:] for features in marked_numbers)]
        marking = [feature for features in marks for feature in features]
        numbers = [None] * len(categories) + [features[0] for features in marked_numbers]
        plain = sorted(set(range(x.shape[1])) - {*marking, *numbers, *embedded})
        off, on = np.zeros((2, x.shape[1]), np.float32)
        off[marking], on[marking] = x[:, marking].min(axis=0), x[:, marking].max(axis=0)
        every_mark = (*map(tuple, marks), *[()] * len(plain))
        return cls((*numbers, *plain), every_mark, tuple(embedded), off, on)

    def columns(self, x: np.ndarray) -> list[Cells]:
        """A word is the index of the feature that marks it."""
        found = []
        for number, marks in zip(self.numbers, self.marks, strict=True):
            is_marked = np.column_stack([np.zeros(len(x), bool), x[:, marks] > 0])
            of_row, words = is_marked.argmax(axis=1) - 1, list(map(str, marks))
            if number is None:
                found.append(Cells.of_words(of_row.clip(0), words))
            else:
                numbers = np.where(of_row < 0, x[:, number].astype(float), np.nan)
                found.append(Cells(numbers, of_row, words))
        return found

    def features(self, people: People) -> np.ndarray:
        x = np.tile(self.off, (len(people.embedding), 1))
        x[:, self.embedded] = people.embedding
        for number, cells in zip(self.numbers, people.columns, strict=True):
            if number is not None:
                x[:, number] = np.nan_to_num(cells.numbers)
            for place, word in enumerate(cells.words):
                if word.isdecimal():  # the rare words have no mark
                    x[cells.of_row == place, int(word)] = self.on[int(word)]
        return x


@dataclass(frozen=True, eq=False, kw_only=True)
class Generated(Matching):
    model: TableModel
    layout: Layout

    @property
    def width(self) -> int:
        return len(self.layout.off)

    def draw_batch(self, rows: Split, rng: np.random.Generator) -> np.ndarray:
        scores = self.scores_of(rows.x, rng)
        strata = scores.argmax(axis=1) if self.given_prediction else rows.strata
        embedding = rows.x[:, self.layout.embedded]
        people = People(numbered(strata), self.layout.columns(rows.x), embedding, scores)
        classes = strata * (rows.a.max() + 1) + rows.a
        stand_ins = self.model.stand_ins(people, classes, self.score_weight, rng)
        return np.hstack([self.layout.features(stand_ins), stand_ins.scores], dtype=np.float32)


def numbered(strata: np.ndarray) -> Cells:
    """Given values, as words that are their indices."""
    return Cells.of_words(strata, [str(index) for index in range(strata.max() + 1)])

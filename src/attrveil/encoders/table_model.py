"""Stand-ins for the rows of a table: draws from a generator, each paired with a similar person."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import groups_of
from attrveil.core.progress import counted
from attrveil.core.storage import Part
from attrveil.encoders.assignment import NO_POOLS, UNMATCHED, Pools, paired
from attrveil.synthesis.generator import Generator
from attrveil.synthesis.levels import Cells, Levels
from attrveil.synthesis.traits import traits_of

log = logging.getLogger(__name__)

# The generator's first columns. A stand-in's scores, and its embedding, are those of a small group.
GIVEN, SCORE_GROUP, EMBEDDING_GROUP = range(3)
LEADING = 3
MOST_MARKS, ALL_MARKS = 50, 2000  # of one column, and of a wide table
# These two were chosen on validation rows.
MARKS_WEIGHT, ROUNDS = 2, 12


class People(NamedTuple):
    """Rows, as matching sees them. Without an embedding or a target, that array has no columns."""

    given: Cells
    columns: list[Cells]
    embedding: np.ndarray
    scores: np.ndarray

    def take(self, rows: np.ndarray) -> "People":
        columns = [cells.take(rows) for cells in self.columns]
        return People(self.given.take(rows), columns, self.embedding[rows], self.scores[rows])


@dataclass(frozen=True, eq=False)
class TableModel(Part):
    generator: Generator
    group_scores: np.ndarray
    group_embeddings: np.ndarray
    directions: np.ndarray  # from a row's traits and embedding to its point
    leaf_size: int

    def stand_ins(
        self,
        people: People,
        classes: np.ndarray,
        score_weight: float,
        rng: np.random.Generator,
        pools: Pools = NO_POOLS,
    ) -> People:
        """Each person's stand-in. People of one of the `classes` must share their given value."""
        members_of = {int(classes[own[0]]): own for own in groups_of(classes)}
        # Each draw is made for a person, or for a member of the pool of some person's class.
        seats = np.concatenate(
            [np.arange(len(classes)), *(np.full(len(pools[c]), members_of[c][0]) for c in pools)]
        )
        # The draws are independent, and neither a class nor anyone's row has a say in them.
        drawn = self.generator.draw(self.generator.levels[GIVEN].codes_of(people.given)[seats], rng)
        scores = self.group_scores[drawn.codes[:, SCORE_GROUP]]
        embedding = self.group_embeddings[drawn.codes[:, EMBEDDING_GROUP]]

        chosen, done, own_codes = np.arange(len(classes)), 0, self.codes_of(people)
        for own, draws in zip(members_of.values(), groups_of(classes[seats]), strict=True):
            log.info("%d of %d people", done, len(classes), extra=counted(done, len(classes)))
            if (one := classes[own[0]]) != UNMATCHED:
                wanted = self.points(
                    own_codes[own], people.embedding[own], score_weight * people.scores[own]
                )
                offered = self.points(
                    drawn.codes[draws, LEADING:], embedding[draws], score_weight * scores[draws]
                )
                chosen[own] = draws[paired(wanted, pools.get(one), offered, rng, ROUNDS)]
            done += len(own)
        columns = [drawn.cells(c).take(chosen) for c in range(LEADING, self.generator.width)]
        return People(people.given, columns, embedding[chosen], scores[chosen])

    def codes_of(self, people: People) -> np.ndarray:
        pairs = zip(released_levels(self.generator), people.columns, strict=True)
        return np.column_stack([levels.codes_of(cells) for levels, cells in pairs])

    def points(self, codes: np.ndarray, embedding: np.ndarray, scores: np.ndarray) -> np.ndarray:
        points = embedding @ self.directions[len(self.directions) - embedding.shape[1] :]
        for column, of_level in enumerate(self._points_of_levels):
            points += of_level[codes[:, column]]
        return np.hstack([points, scores])

    @cached_property
    def _points_of_levels(self) -> list[np.ndarray]:
        traits = matched_traits(self.generator)
        parts = np.split(self.directions, np.cumsum([own.shape[1] for own in traits]))
        return [own @ part for own, part in zip(traits, parts, strict=False)]


def released_levels(generator: Generator) -> tuple[Levels, ...]:
    return generator.levels[LEADING : generator.width]


def matched_traits(generator: Generator) -> list[np.ndarray]:
    """For each of the table's columns: a row for each level, and zeros for an unknown cell."""
    columns = released_levels(generator)
    marks = int(np.clip(ALL_MARKS // len(columns), 2, MOST_MARKS))
    return [np.pad(traits_of(own, marks, MARKS_WEIGHT), ((0, 1), (0, 0))) for own in columns]

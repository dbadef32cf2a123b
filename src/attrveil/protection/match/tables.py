"""`match` for a table: which generator a batch gets, and its stand-ins as the user's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.core.target import Target
from attrveil.encoders.assignment import NO_POOLS, UNMATCHED
from attrveil.encoders.generated import Generated
from attrveil.encoders.release import Release
from attrveil.encoders.table_model import People, TableModel, released_levels
from attrveil.engine.fitted import FittedEncoder
from attrveil.files.table import Table
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.drift import Drift
from attrveil.inputs.given import title_of
from attrveil.inputs.labels import Combinations
from attrveil.inputs.schema import CellCounts, EncodedColumn, Schema
from attrveil.methods.match.tables import fit_table_model
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch
from attrveil.protection.match.cells import cells_of
from attrveil.protection.match.class_sizes import USELESS
from attrveil.protection.match.matcher import Newcomers
from attrveil.protection.match.population import Population
from attrveil.protection.match.protection import MatchProtection
from attrveil.protection.match.stand_ins import StandIns, vectors_in_own_units
from attrveil.synthesis.levels import RARE, Cells, Levels

FEWEST_TO_FIT = 100  # people, once they are weighted


@dataclass(frozen=True)
class TableReader:
    """Between a table and the people whom its generator knows."""

    schema: Schema
    embedded: Sequence[int]  # the features of its texts

    @property
    def generated(self) -> list[EncodedColumn]:
        embedded = set(self.embedded)
        return [c for c in self.schema.columns if self.schema.places[c.name].start not in embedded]

    def cells(self, table: Table) -> list[Cells]:
        return [cells_of(table.find(c.name, repeats_allowed=True), c) for c in self.generated]

    def stand_ins(self, drawn: People, target: Target) -> StandIns:
        cells = {c.name: own for c, own in zip(self.generated, drawn.columns, strict=True)}
        vectors = vectors_in_own_units(self.schema, self.embedded, drawn.embedding)
        return StandIns.of(cells, vectors, target.output_columns(drawn.scores))


def given_cells(values: Combinations | None, rows: int) -> Cells:
    if not values:
        return Cells.of_words(np.zeros(rows, int), ["everyone"])
    return Cells.of_words(values.of_row, list(map(title_of, values.names)))


@dataclass
class FittedTable(FittedEncoder):
    """Its z is what `apply` would write, read back as any table is."""

    cohort: Cohort = field(kw_only=True)
    reader: TableReader = field(kw_only=True)
    last_batch: tuple[People, People] = field(init=False)  # the test rows, and their stand-ins

    def _drawn(self, release: Release) -> tuple[Dataset, Dataset]:
        assert isinstance(release, Generated)
        rng, cohort, reader, splits = stream(self.seed, "release"), self.cohort, self.reader, []
        given = given_cells(cohort.given, len(cohort.table))
        for split, rows in zip(self.data.splits, cohort.splits, strict=True):
            table, x = cohort.table.take(rows := rows[: len(split)]), split.x
            scores = release.scores_of(x, rng)
            people = People(given.take(rows), reader.cells(table), x[:, reader.embedded], scores)
            classes = split.strata * (split.a.max() + 1) + split.a
            drawn = release.model.stand_ins(people, classes, release.score_weight, rng)
            columns = list(reader.stand_ins(drawn, self.data.target).columns(table, reader.schema))
            cleaned = Table.of(columns, pd.DataFrame(index=range(len(x))))
            z = reader.schema.encode(replace(cleaned, notation=table.notation))
            splits.append(replace(split, x=np.hstack([z, drawn.scores], dtype=np.float32)))
            self.last_batch = people, drawn
        released = self.data.with_splits(splits)
        return released, released.map(lambda z: release.predict(z, rng))


@dataclass(frozen=True, eq=False)
class TableProtection(MatchProtection):
    constants: dict[str, str] = field(kw_only=True)
    population: Population = field(kw_only=True)

    @property
    def constant_columns(self) -> Mapping[str, str | None]:
        return self.constants

    @property
    def vector_columns(self) -> list[str]:
        generated = {column.name for column in self.reader.generated}
        return [name for name in self.schema.places if name not in generated]

    @property
    def generated(self) -> Generated:
        assert isinstance(self.release, Generated)
        return self.release

    @property
    def reader(self) -> TableReader:
        return TableReader(self.schema, self.generated.layout.embedded)

    def fitted_to(self, cohort: Cohort, seed: int) -> FittedEncoder:
        data, unseen = cohort.encode(self.schema), cohort.training_people
        return FittedTable(self.encoder, data, seed, unseen, cohort=cohort, reader=self.reader)

    def about_cells(self, counts: CellCounts) -> list[Notice]:
        return []  # blanks and rare categories have stand-ins like any cell

    def drifts(self, counts: np.ndarray) -> list[Drift]:
        return []  # a batch that differs has got a generator of its own

    def contents(self, batch: Batch) -> pd.DataFrame:
        texts = [batch.table.find(name).stripped.each for name in self.roles.text]
        cells = [
            part
            for own in self.reader.cells(batch.table)
            for part in (own.numbers, np.array([*own.gists, ""], object)[own.of_row])
        ]
        return pd.DataFrame(dict(enumerate([*cells, *texts])))

    def points_of(self, table: Table, x: np.ndarray) -> np.ndarray:
        release, people = self.generated, self._people_in(table, x, None)
        codes = release.model.codes_of(people)
        return release.model.points(codes, people.embedding, release.score_weight * people.scores)

    def matched(self, task: Newcomers, notices: list[Notice]) -> StandIns:
        (batch, classes, order, pools, rng), release = task, self.generated
        people = self._people_in(batch.table, batch.x, batch.given_values).take(order)
        fitted_classes = self.population.classes_of(batch.class_places, classes == UNMATCHED)
        model = self._model_for(batch, people, fitted_classes[order], rng, notices)
        own_pools = pools() if model is release.model else NO_POOLS
        drawn = model.stand_ins(people, classes[order], release.score_weight, rng, own_pools)
        stand_ins = self.reader.stand_ins(drawn.take(np.argsort(order)), self.target)
        if len(order) > 1 and (
            pooled := [n for n, own in stand_ins.cells.items() if (own == RARE).any()]
        ):
            notices.append(notice("rare_pooled", *pooled[:20], word=RARE))
        return stand_ins

    def _people_in(self, table: Table, x: np.ndarray, given: Combinations | None) -> People:
        scores, reader = self.generated.scores_of(x, stream(0)), self.reader
        return People(
            given_cells(given, len(x)), reader.cells(table), x[:, reader.embedded], scores
        )

    def _model_for(
        self,
        batch: Batch,
        people: People,
        classes: np.ndarray,
        rng: np.random.Generator,
        notices: list[Notice],
    ) -> TableModel:
        """The stored one, unless the batch's own would be truer to it."""
        stored, weights = self.generated.model, self.population.weights(classes)
        names = [
            *(column.name for column in self.reader.generated),
            *self.roles.text[:1],
            "the embedding",
        ]
        lacking = self.population.lacking(classes)
        worth = weights.sum() ** 2 / ((weights**2).sum() or 1)
        can_fit = worth >= FEWEST_TO_FIT and not len(lacking)
        if self.sum_of(batch.table, batch.x) == self.rows_sum:
            notices.append(notice("generator_of_fitted_rows"))
        elif differing := self.population.differences(stored, people, classes):
            columns = [names[column] for column in differing[:5]]
            if not can_fit:
                absent = [self._class_name(place) for place in lacking[:3]]
                raise RefusalError(
                    "cannot_be_faithful",
                    *columns,
                    absent=absent,
                    worth=int(worth),
                    fewest=FEWEST_TO_FIT,
                )
            notices.append(notice("generator_of_batch", *columns))
        else:
            triples = zip(names, released_levels(stored.generator), people.columns, strict=False)
            columns = [name for name, levels, cells in triples if _would_misdraw(levels, cells)]
            if not (columns and can_fit):
                return stored
            notices.append(notice("generator_of_batch", *columns[:5]))
        rows = np.flatnonzero(weights)
        return fit_table_model(
            people.take(rows), people.columns, weights[rows], stored.leaf_size, rng
        )

    def _class_name(self, place: int) -> str:
        if place == len(self.population.combinations):
            return "the small classes"
        pairs = zip(self.classes.values(), self.population.combinations[place], strict=True)
        return " and ".join(names[index] for names, index in pairs)


def _would_misdraw(levels: Levels, cells: Cells) -> bool:
    """Whether the levels would lose a category of many people, or give blanks where none is.

    Either can be too slight for a test to show, and would still surprise whoever reads the table.
    """
    counts, gists = cells.word_counts, np.array(cells.gists, object)
    is_lost = (counts >= USELESS) & ~pd.Index(gists).isin(levels.gists)
    return bool(is_lost.any() or (levels.is_blank.any() and not counts[gists == ""].any()))

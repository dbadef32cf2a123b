"""`match` for a table: which generator a batch gets, and its stand-ins as the user's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.encoders.generated import Generated
from attrveil.encoders.release import Release
from attrveil.encoders.table_model import People, TableModel, released_levels
from attrveil.engine.fitted import FittedEncoder
from attrveil.files.column import Column
from attrveil.files.table import Table
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.drift import Drift
from attrveil.inputs.given import class_places, read_given, title_of
from attrveil.inputs.labels import Combinations
from attrveil.inputs.schema import CellCounts, EncodedColumn, Schema
from attrveil.methods.match.tables import fit_table_model
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch
from attrveil.protection.match.cells import cells_of, column_like, dimension_like
from attrveil.protection.match.class_sizes import USELESS
from attrveil.protection.match.population import Population
from attrveil.protection.match.protection import MatchProtection, StandIns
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

    def columns(self, table: Table, own: list[Cells], stand_ins: People) -> list[Column]:
        """The stand-ins, like the columns of the table whose cells are `own`."""
        found = [
            column_like(table.find(encoded.name, True), cells, drawn, encoded)
            for encoded, cells, drawn in zip(self.generated, own, stand_ins.columns, strict=True)
        ]
        by_feature = {self.schema.places[c.name].start: c for c in self.schema.columns}
        for feature, values in zip(self.embedded, stand_ins.embedding.T, strict=True):
            encoded = by_feature[feature]
            found.append(dimension_like(table[encoded.name], values * encoded.scale + encoded.mean))
        return found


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
            columns = reader.columns(table, people.columns, drawn)
            cleaned = Table.of(columns, pd.DataFrame(index=range(len(x))))
            z = reader.schema.encode(replace(cleaned, notation=table.notation))
            splits.append(replace(split, x=np.hstack([z, drawn.scores], dtype=np.float32)))
            self.last_batch = people, drawn
        released = self.data.with_splits(splits)
        return released, released.map(lambda z: release.predict(z, rng))


@dataclass(frozen=True, eq=False)
class TableProtection(MatchProtection):
    constants: tuple[str, ...] = field(kw_only=True)
    population: Population = field(kw_only=True)

    @property
    def constant_columns(self) -> tuple[str, ...]:
        return self.constants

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

    def matched(
        self,
        batch: Batch,
        classes: np.ndarray,
        order: np.ndarray,
        rng: np.random.Generator,
        notices: list[Notice],
    ) -> StandIns:
        release, reader, x = self.generated, self.reader, batch.x
        own, scores = reader.cells(batch.table), release.scores_of(x, rng)
        people = People(self._given(batch), own, x[:, reader.embedded], scores).take(order)
        model = self._model_for(batch, people, self._classes(batch)[order], rng, notices)
        drawn = model.stand_ins(people, classes[order], release.score_weight, rng)
        drawn = drawn.take(np.argsort(order))
        pooled = [
            encoded.name
            for encoded, cells in zip(reader.generated, drawn.columns, strict=True)
            if RARE in cells.words and cells.word_counts[cells.words.index(RARE)]
        ]
        notices += [notice("rare_pooled", *pooled[:20], word=RARE)] if pooled else []
        return StandIns(reader.columns(batch.table, own, drawn), drawn.scores)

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

    def _given(self, batch: Batch) -> Cells:
        """A value that `protect` saw has the name that it had there."""
        if not self.roles.given:
            return given_cells(None, len(batch.x))
        values = read_given(batch.table, self.roles.given)
        places = batch.strata[np.unique(values.of_row, return_index=True)[1]]
        pairs = zip(values.names, places, strict=True)
        names = [own if place < 0 else self.given_values[place] for own, place in pairs]
        return given_cells(values._replace(names=names), len(batch.x))

    def _classes(self, batch: Batch) -> np.ndarray:
        found = batch.attributes.items()
        places = [
            class_places(own.names, self.classes[n], batch.table)[own.of_row] for n, own in found
        ]
        is_missing = np.any([own.of_row < 0 for _, own in found], axis=0)
        return self.population.classes_of(np.column_stack(places), is_missing)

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

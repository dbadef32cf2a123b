"""`match` by prototypes: for embeddings, and for the tables of a protection of version 2."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from attrveil.core.dataset import Split
from attrveil.core.storage import Part
from attrveil.encoders.matches import Matches
from attrveil.files.column import Column, column_of
from attrveil.files.restoring import like
from attrveil.files.table import Table
from attrveil.inputs.schema import Schema
from attrveil.notices import Notice
from attrveil.protection.batch import Batch
from attrveil.protection.match.cells import dimension_like
from attrveil.protection.match.protection import MatchProtection, StandIns


@dataclass(frozen=True, eq=False)
class PrototypeCells(Part):
    """An averaged column has no cells here. Its values follow from the prototypes' features."""

    words: dict[str, tuple[str, ...]]  # by column: its distinct cells
    places: dict[str, np.ndarray]  # by column: each prototype's index among those
    constants: tuple[str, ...] = ()

    def columns(self, schema: Schema, values: np.ndarray, table: Table) -> Iterator[Column]:
        """A row for each prototype, whose features are `values`, in the table's own types."""
        means = schema.in_own_units(values)
        for encoded in schema.columns:
            name, own = encoded.name, table.find(encoded.name, repeats_allowed=True)
            if name in self.words:
                words = column_of(self.words[name], schema.notation)
                yield like(own, words, encoded.date_format).take(self.places[name])
            else:
                yield dimension_like(own, means[:, schema.places[name].start])


@dataclass(frozen=True, eq=False)
class PrototypeProtection(MatchProtection):
    drift_notice = "drift_of_prototypes"

    stand_ins: PrototypeCells = field(kw_only=True)

    @property
    def constant_columns(self) -> tuple[str, ...]:
        return self.stand_ins.constants

    def contents(self, batch: Batch) -> pd.DataFrame:
        return pd.DataFrame(self.steady_features(batch.table, batch.x))

    def matched(
        self,
        batch: Batch,
        classes: np.ndarray,
        order: np.ndarray,
        rng: np.random.Generator,
        notices: list[Notice],
    ) -> StandIns:
        release, rows = self.release, Split(batch.x, 0 * classes, classes, batch.strata)
        assert isinstance(release, Matches)
        chosen = release.choose(rows.take(order), rng)[np.argsort(order)]
        prototypes = self.stand_ins.columns(self.schema, release.values, batch.table)
        return StandIns([column.take(chosen) for column in prototypes], release.scores[chosen])

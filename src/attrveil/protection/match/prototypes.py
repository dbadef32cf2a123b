"""`match` by prototypes: for embeddings, and for the tables of a protection of version 2."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.core.storage import Part
from attrveil.encoders.matches import Matches
from attrveil.files.column import column_of
from attrveil.files.table import Table
from attrveil.notices import Notice
from attrveil.protection.batch import Batch
from attrveil.protection.match.cells import cells_of
from attrveil.protection.match.matcher import Newcomers
from attrveil.protection.match.protection import MatchProtection
from attrveil.protection.match.stand_ins import StandIns, vectors_in_own_units


@dataclass(frozen=True, eq=False)
class PrototypeCells(Part):
    """An averaged column has no cells here. Its values follow from the prototypes' features."""

    words: dict[str, tuple[str, ...]]  # by column: its distinct cells
    places: dict[str, np.ndarray]  # by column: each prototype's index among those
    constants: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PrototypeProtection(MatchProtection):
    drift_notice = "drift_of_prototypes"

    stand_ins: PrototypeCells = field(kw_only=True)

    @property
    def constant_columns(self) -> Mapping[str, str | None]:
        return dict.fromkeys(self.stand_ins.constants)

    @property
    def vector_columns(self) -> list[str]:
        return [name for name in self.schema.places if name not in self.stand_ins.words]

    @property
    def prototypes(self) -> Matches:
        assert isinstance(self.release, Matches)
        return self.release

    def contents(self, batch: Batch) -> pd.DataFrame:
        return pd.DataFrame(self.steady_features(batch.table, batch.x))

    def points_of(self, table: Table, x: np.ndarray) -> np.ndarray:
        return self.prototypes.points_of(x, self.prototypes.scores_of(x, stream(0)), stream(0))

    def matched(self, task: Newcomers, notices: list[Notice]) -> StandIns:
        (batch, classes, order, pools, rng), release, schema = task, self.prototypes, self.schema
        rows = Split(batch.x, 0 * classes, classes, batch.strata).take(order)
        chosen = release.choose(rows, rng, pools())[np.argsort(order)]
        cells = {
            c.name: cells_of(column_of(self.stand_ins.words[c.name], schema.notation), c).take(
                self.stand_ins.places[c.name][chosen]
            )
            for c in schema.columns
            if c.name in self.stand_ins.words
        }
        features = [schema.places[name].start for name in self.vector_columns]
        vectors = vectors_in_own_units(schema, features, release.values[:, features][chosen])
        return StandIns.of(cells, vectors, self.target.output_columns(release.scores[chosen]))

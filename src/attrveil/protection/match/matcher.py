"""What a protection by `match` says of its generator, be that a table's or prototypes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.encoders.assignment import Pools
from attrveil.files.column import fold
from attrveil.files.table import Table
from attrveil.methods.match.method import POOL_SIZE
from attrveil.notices import Notice
from attrveil.protection.batch import Batch
from attrveil.protection.match.stand_ins import StandInLayout, StandIns
from attrveil.protection.stored.saved import SavedProtection


class Newcomers(NamedTuple):
    """People who are to get their stand-ins."""

    batch: Batch
    classes: np.ndarray  # within which they are matched
    order: np.ndarray  # in which the work is done, so that the file's own has no say
    pools: Callable[[], Pools]  # to be called once, if the saved generator is used
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class Matcher(SavedProtection):
    pool_size: int = POOL_SIZE

    @property
    def constant_columns(self) -> Mapping[str, str | None]:
        """Those that had one value, or none, in all the fitted rows; with it, if that is stored."""
        raise NotImplementedError

    @property
    def vector_columns(self) -> list[str]:
        """Those whose stand-ins are the means of groups."""
        raise NotImplementedError

    def contents(self, batch: Batch) -> pd.DataFrame:
        """All that matching sees of each row, as it is on any machine."""
        raise NotImplementedError

    def points_of(self, table: Table, x: np.ndarray) -> np.ndarray:
        """Where the rows lie in the space in which the saved generator's draws are matched."""
        raise NotImplementedError

    def matched(self, task: Newcomers, notices: list[Notice]) -> StandIns:
        """In the order of the newcomers' batch."""
        raise NotImplementedError

    @cached_property
    def layout(self) -> StandInLayout:
        vectors = self.vector_columns
        return StandInLayout(
            [fold(label.name) for label in self.roles.sensitive],
            [fold(label.name) for label in self.roles.given],
            [name for name in self.schema.places if name not in vectors],
            vectors,
            list(self.target.output_columns(np.empty((0, self.target.width)))),
        )

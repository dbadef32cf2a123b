"""A sample of what the recipient would get, beside the truth about its people."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

import numpy as np
import pandas as pd

from attrveil.core.randomness import stream
from attrveil.files.column import Column, fold
from attrveil.files.table import Table
from attrveil.findings.outcome import ROW_ORDER
from attrveil.inputs.people import first_rows, person_keys
from attrveil.protection.batch import Batch

MOST_ROWS = 16_000
FIRST_ROWS = 8000  # are always among them, since runs show only in rows that stand together
MOST_CELL_COLUMNS = 30


class Part(StrEnum):
    """What a column is to the recipient. Parts are read in this order, the first most closely."""

    ORDER = auto()
    ID = auto()
    ROWS = auto()  # how many a person has, which an id or a pseudonym shows
    INDEX = auto()
    KEPT = auto()
    CELLS = auto()
    GIVEN = auto()


Parts = dict[str, tuple[Part, str]]  # for each column, its part and its name


@dataclass
class Evidence:
    """It gathers the batches of one release. Its tables' rows are numbered by their places."""

    rows: int = 0
    parts: Parts = field(default_factory=dict)
    shows_people: bool = False  # the recipient sees which rows are one person's
    handed_out: Table | None = None
    truth: Table | None = None  # the labels, the given columns and the id, as far as they are there
    _turns: np.ndarray = field(default_factory=lambda: np.empty(0))  # the lowest are kept

    def add(self, batch: Batch, released: Table, index: list[Column]) -> None:
        """`released` is in the batch's order."""
        places, self.rows = self.rows + np.arange(len(released)), self.rows + len(released)
        if self.rows == 1:  # one row shows nothing, and a service should not pay for it
            return
        drawn = stream(self.rows, "gate").random(len(places))
        turns = np.concatenate([self._turns, np.where(places < FIRST_ROWS, 0, drawn)])
        kept = np.sort(np.argsort(turns, kind="stable")[:MOST_ROWS])
        earlier, new = (
            kept[kept < len(self._turns)],
            kept[kept >= len(self._turns)] - len(self._turns),
        )

        def extended(table: Table | None, columns: dict[str, Column]) -> Table:
            cells = {name: column.cells.iloc[new].array for name, column in columns.items()}
            added = Table(pd.DataFrame(cells, places[new]), batch.table.notation)
            return Table.stacked([table.take(earlier), added]) if table else added

        shown = list(_shown(batch, released, index))
        self.parts = {str(place): (part, one.name) for place, (part, one) in enumerate(shown)}
        self.handed_out = extended(self.handed_out, {str(p): c for p, (_, c) in enumerate(shown)})
        roles = batch.roles
        labels = {
            fold(n) for one in (*roles.sensitive, *roles.given) for n in (one.name, one.column)
        }
        known = [column for column in index if fold(column.name) in labels]
        known += [batch.table[name] for name in batch.table if fold(name) in labels]
        self.shows_people = batch.ids in batch.kept
        self.truth = extended(self.truth, {c.name: c for c in filter(None, [*known, batch.ids])})
        self._turns = turns[kept]

    def by_person(self, id: str | None, is_shuffled: bool) -> tuple[Table, Table, Parts]:
        """What is handed out and the truth, for a random row of each person; and all the parts."""
        assert self.handed_out is not None
        assert self.truth is not None
        table, truth = self.handed_out, self.truth
        parts = ({} if is_shuffled else {ROW_ORDER: (Part.ORDER, "")}) | self.parts
        if not id:
            return table, truth, parts
        people, mixed = (
            pd.factorize(person_keys(truth.find(id)))[0],
            stream(0).permutation(len(table)),
        )
        if self.shows_people and people.max() + 1 < len(people):
            counts = pd.DataFrame({"rows": np.bincount(people)[people]}, table.cells.index)
            table, parts = table.beside(counts), parts | {"rows": (Part.ROWS, id)}
        rows = np.sort(mixed[first_rows(people[mixed])])
        return table.take(rows), truth.take(rows), parts


def _shown(batch: Batch, released: Table, index: list[Column]) -> list[tuple[Part, Column]]:
    """A pseudonym is as good as random, and is left out. So are most columns of a wide release."""
    kept = [column for column in batch.kept if column is not batch.ids]
    passed_on = {column.name for column in (*batch.kept, *batch.given)}
    # A user's column that has the name of one of attrveil's has been renamed, so this is ours.
    cells = [name for name in released if name not in passed_on or f"{name} (2)" in released]
    cells = cells[:: 1 + (len(cells) - 1) // MOST_CELL_COLUMNS] if cells else []
    has_id = batch.ids in batch.kept and not batch.options.pseudonyms
    return [
        *([(Part.ID, batch.ids)] if has_id and batch.ids else []),
        *((Part.INDEX, column) for column in index),
        *((Part.KEPT, column) for column in kept),
        *((Part.CELLS, released[name]) for name in cells),
        *((Part.GIVEN, column) for column in batch.given),
    ]

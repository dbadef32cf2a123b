"""Stand-ins apart from any file: as they are drawn, kept in the ledger, and put into columns."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.arrays import groups_of
from attrveil.files.column import Column
from attrveil.files.table import Table
from attrveil.inputs.schema import Schema
from attrveil.notices import RefusalError
from attrveil.protection.match.cells import cells_of, column_like, dimension_like, gists_of
from attrveil.protection.stored.ledger import Entry, Ledger
from attrveil.synthesis.levels import Cells


class StandIns(NamedTuple):
    cells: pd.DataFrame  # of numbers and words. A date is its days since 1970.
    vectors: pd.DataFrame  # the dimensions of embeddings, in their own units
    predictions: pd.DataFrame

    @classmethod
    def of(
        cls, cells: dict[str, Cells], vectors: pd.DataFrame, predictions: dict[str, np.ndarray]
    ) -> "StandIns":
        plain = {
            name: np.where(
                own.of_row < 0,
                own.numbers.astype(object),
                np.array([*own.words, ""], object)[own.of_row],
            )
            for name, own in cells.items()
        }
        return cls(
            pd.DataFrame(plain, vectors.index, dtype=object),
            vectors,
            pd.DataFrame(predictions, vectors.index),
        )

    def columns(self, table: Table, schema: Schema) -> Iterator[Column]:
        """As they would stand in the table."""
        for encoded in schema.columns:
            column = table.find(encoded.name, repeats_allowed=True)
            if encoded.name in self.vectors:
                yield dimension_like(column, self.vectors[encoded.name].to_numpy(float))
                continue
            of_row, values = pd.factorize(self.cells[encoded.name])
            is_word = np.array([isinstance(value, str) for value in values])
            words, places = values[is_word].tolist(), np.where(is_word, is_word.cumsum() - 1, -1)
            numbers = np.where(is_word, np.nan, values).astype(float)
            drawn = Cells(numbers, places, words, gists_of(words, encoded)).take(of_row)
            yield column_like(column, cells_of(column, encoded), drawn, encoded)


class StandInLayout(NamedTuple):
    """What some stand-ins hide and hold. A later fit can use them if it needs no more."""

    hidden: Sequence[str]
    given: Sequence[str]
    cells: Sequence[str]
    vectors: Sequence[str]
    predictions: Sequence[str]

    @property
    def name(self) -> str:
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()[:12]

    def lacks(self, needed: "StandInLayout") -> list[str]:
        return [
            name
            for own, names in zip(self, needed, strict=True)
            for name in names
            if name not in own
        ]


def entries_of(
    stand_ins: StandIns, layout: StandInLayout, rows: np.ndarray, ledger: Ledger
) -> list[Entry]:
    """`rows` has the digests of the people's true rows."""
    ledger.add_layout(name := layout.name, json.dumps(layout._asdict()))
    cells = np.hstack(
        [stand_ins.cells[list(layout.cells)], stand_ins.predictions.astype(object)]
    ).tolist()
    vectors = stand_ins.vectors[list(layout.vectors)].to_numpy("<f4")
    triples = zip(rows.tolist(), cells, vectors, strict=True)
    return [
        Entry(row, name, json.dumps(own, separators=(",", ":")), vector.tobytes())
        for row, own, vector in triples
    ]


def stored_layout(name: str, needed: StandInLayout, ledger: Ledger) -> StandInLayout:
    layout = StandInLayout(**json.loads(ledger.layout(name)))
    if lacking := layout.lacks(needed):
        raise RefusalError("stand_ins_do_not_serve", *lacking[:5])
    return layout


def stand_ins_in(entries: list[Entry], needed: StandInLayout, ledger: Ledger) -> StandIns:
    of_row, names = pd.factorize(np.array([entry.layout for entry in entries], object))
    cells, vectors = [], []
    for name, rows in zip(names, groups_of(of_row), strict=True):
        layout, own = stored_layout(name, needed, ledger), [entries[row] for row in rows]
        values = json.loads(f"[{','.join(entry.cells for entry in own)}]")
        cells.append(
            pd.DataFrame(values, rows, [*map(_cell, layout.cells), *layout.predictions], object)
        )
        numbers = np.frombuffer(b"".join(entry.vector for entry in own), "<f4")
        vectors.append(
            pd.DataFrame(numbers.reshape(len(own), len(layout.vectors)), rows, list(layout.vectors))
        )
    together = pd.concat(cells).sort_index()
    return StandIns(
        together[list(map(_cell, needed.cells))].set_axis(list(needed.cells), axis=1),
        pd.concat(vectors).sort_index()[list(needed.vectors)],
        together[list(needed.predictions)].infer_objects(),
    )


def _cell(name: str) -> str:
    """A user's column may be called as a prediction is."""
    return f"cell {name}"


def vectors_in_own_units(
    schema: Schema, features: Sequence[int], values: np.ndarray
) -> pd.DataFrame:
    """`values` has a column for each of these features, which are plain numbers."""
    by_feature = {schema.places[column.name].start: column for column in schema.columns}
    columns = [by_feature[feature] for feature in features]
    scales, means = np.reshape([(c.scale, c.mean) for c in columns], (-1, 2)).T
    return pd.DataFrame(values * scales + means, columns=[column.name for column in columns])

"""The cells of `match`'s prototypes, as the user's own table spells them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attrveil.core.storage import Part
from attrveil.files.column import Column, column_of
from attrveil.files.restoring import like
from attrveil.files.table import Table
from attrveil.inputs.schema import FEWEST_ROWS, EncodedColumn, Schema


@dataclass(frozen=True, eq=False)
class StandIns(Part):
    """An averaged column has no cells here. Its values follow from the prototypes' features."""

    words: dict[str, tuple[str, ...]]  # by column: its distinct cells
    places: dict[str, np.ndarray]  # by column: each prototype's index among those
    constants: tuple[str, ...] = ()  # the columns that had one value, or none, in all rows

    @classmethod
    def of(
        cls, fitted: Table, schema: Schema, donors: np.ndarray | None, constants: list[str]
    ) -> "StandIns":
        """`donors` has, for each prototype and feature, the row of `fitted` that gave its value.

        Prototypes that are means have no donors, and need no words.
        """
        if donors is None:
            return cls({}, {}, tuple(constants))
        words, places = {}, {}
        for column in schema.columns:
            rows = donors[:, schema.places[column.name].start]
            cells = _shareable_cells(fitted[column.name], column)[rows]
            places[column.name], distinct_cells = pd.factorize(cells)
            words[column.name] = tuple(distinct_cells)
        return cls(words, places, tuple(constants))

    def columns(self, schema: Schema, values: np.ndarray, table: Table) -> Iterator[Column]:
        """A row for each prototype, whose features are `values`, in the table's own types."""
        means = schema.in_own_units(values).astype(np.float32)
        for encoded in schema.columns:
            name, own = encoded.name, table.find(encoded.name, repeats_allowed=True)
            if name in self.words:
                words = column_of([word or None for word in self.words[name]], schema.notation)
                typed = like(own, words.cells, encoded.numbers(words), encoded.date_format)
                yield typed.take(self.places[name])
            else:
                yield Column(pd.Series(means[:, schema.places[name].start], name=own.name))


def _shareable_cells(column: Column, encoded: EncodedColumn) -> np.ndarray:
    """The cells as text in their commonest spelling. A word that few people share is left blank."""
    rows = pd.DataFrame({"text": column.stripped.each, "key": column.keys.of_row})
    by_frequency = rows.value_counts().reset_index()
    spelling = by_frequency.drop_duplicates("key").set_index("key")["text"]
    is_word = ~np.isfinite(encoded.numbers(column))
    is_rare = rows["key"].map(rows["key"].value_counts()) < FEWEST_ROWS
    return np.where(is_word & is_rare, "", rows["key"].map(spelling).to_numpy(object))

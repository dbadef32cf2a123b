"""Rows on their way to being released."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from attrveil.errors import InputError
from attrveil.files.column import Column, column_of, fold
from attrveil.files.table import Table
from attrveil.inputs.digests import cell_digests, row_digests
from attrveil.inputs.given import (
    Value,
    known_only,
    places_among,
    read_given,
    released_column,
    row_places,
)
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.people import person_keys, pseudonyms_of
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import Schema
from attrveil.notices import Notice
from attrveil.options import ApplyOptions


@dataclass(frozen=True)
class Batch:
    table: Table
    x: np.ndarray
    options: ApplyOptions
    key: bytes | None
    # What the protection was fitted with:
    roles: Roles
    schema: Schema
    known_classes: dict[str, tuple[str, ...]]
    known_values: tuple[Value, ...]

    def take(self, rows: np.ndarray) -> "Batch":
        is_all = len(rows) == len(self.x)
        return self if is_all else replace(self, table=self.table.take(rows), x=self.x[rows])

    @cached_property
    def row_digests(self) -> np.ndarray:
        return row_digests(cell_digests(self.table, self.schema, self.roles))

    @cached_property
    def ids(self) -> Column | None:
        name = self.options.id or self.roles.id
        if name and name not in self.table and fold(name) not in map(fold, self.table):
            raise InputError(f"the rows have no column '{name}', which protect was given as the id")
        return self.table.find(name) if name else None

    @cached_property
    def people(self) -> np.ndarray | None:
        return person_keys(self.ids) if self.ids else None

    @cached_property
    def kept(self) -> list[Column]:
        """The columns that are passed on. Asking for pseudonyms keeps the id."""
        ids = [self.ids] if self.ids and self.options.pseudonyms else []
        return list(dict.fromkeys([*map(self.table.find, self.options.keep), *ids]))

    @property
    def kept_as_written(self) -> list[Column]:
        if not (self.options.pseudonyms and self.ids and self.key):
            return self.kept
        pseudonyms = column_of(pseudonyms_of(self.ids, self.key), name=self.ids.name)
        return [pseudonyms if column is self.ids else column for column in self.kept]

    @cached_property
    def attributes(self) -> dict[str, RowClasses]:
        """Each person's classes, for a protection that needs them. A new class is a missing one."""
        for label in self.roles.sensitive:
            try:
                label.column_in(self.table)
            except InputError as error:
                error.place = f"match needs each person's '{label.column}' in order to hide it: "
                raise
        labels = self.roles.sensitive
        found = {one.name: one.read(self.table, any_number=True) for one in labels}
        return {n: known_only(own, self.known_classes[n], self.table) for n, own in found.items()}

    @cached_property
    def given(self) -> list[Column]:
        """What is released of each given column."""
        known = zip(
            self.roles.released_given, zip(*self._released_values, strict=True), strict=False
        )
        return [released_column(self.table, label, names) for label, names in known]

    @cached_property
    def strata(self) -> np.ndarray:
        """Each row's place among the known given values, or −1 for a new one."""
        if not self.roles.released_given:
            return np.zeros(len(self.x), int)
        given = read_given(self.table, self.roles.released_given)
        return places_among(given.names, self._released_values, self.table)[given.of_row]

    @cached_property
    def given_values(self) -> Combinations | None:
        """A value that `protect` saw has the name that it had there."""
        if not self.roles.released_given:
            return None
        values = read_given(self.table, self.roles.released_given)
        places = self.strata[np.unique(values.of_row, return_index=True)[1]]
        pairs = zip(values.names, places, strict=True)
        return values._replace(
            names=[own if at < 0 else self._released_values[at] for own, at in pairs]
        )

    @cached_property
    def class_places(self) -> np.ndarray:
        """For each person and attribute, the place among the known classes, or −1."""
        found = self.attributes.items()
        return np.column_stack(
            [row_places(own, self.known_classes[n], self.table) for n, own in found]
        )

    @property
    def _released_values(self) -> list[Value]:
        places = [self.roles.given.index(label) for label in self.roles.released_given]
        return [tuple(value[place] for place in places) for value in self.known_values]


# A check raises an InputError to stop the release, or else says what the user should know.
Check = Callable[[Batch], Iterable[Notice]]

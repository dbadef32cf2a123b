"""A table's usable rows, with their labels, divided among training, validation and test."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.data.dataset import Dataset, Labels, Split
from attrveil.errors import InputError, TooFewRowsError
from attrveil.inputs.labels import LEFT_OUT, MAX_CLASSES, MISSING, Classes
from attrveil.inputs.people import people_of
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import Schema, fit_schema
from attrveil.inputs.source import find_column
from attrveil.randomness import stream

FEWEST_PEOPLE = 30  # in a class that can be judged
AUDIT_SHARES = 0.5, 0.2  # of the people train and validate the attackers
FIT_SHARES = 0.4, 0.1  # of the people train and validate a method. The other half certifies.


class Features(NamedTuple):
    schema: Schema
    x: list[np.ndarray]  # for each split
    unused: dict[str, str]  # columns that the schema lacks, and why
    unexamined: list[str]  # columns of which the features hold little or nothing
    note: str | None


@dataclass(frozen=True)
class Cohort:
    table: pd.DataFrame
    decimal: str
    roles: Roles
    attributes: dict[str, Classes]
    target: Classes
    splits: list[np.ndarray]  # rows of the table. Beyond training, there is one a person.
    training_people: np.ndarray  # places among the training rows of one row a person
    notes: list[str]

    @property
    def kept(self) -> list[str]:
        return [find_column(self.table, name) for name in self.roles.keep]

    @cached_property
    def joint(self) -> Classes:
        """The attributes' combinations as the classes of one."""
        indices = np.column_stack([classes.of_row for classes in self.attributes.values()])
        combinations, index = np.unique(indices, axis=0, return_inverse=True)
        if len(combinations) > MAX_CLASSES:
            raise InputError(
                f"the sensitive columns have {len(combinations)} combinations; the limit is "
                f"{MAX_CLASSES}"
            )
        names = [
            " and ".join(c.names[n] for c, n in zip(self.attributes.values(), row, strict=True))
            for row in combinations
        ]
        return Classes(index.ravel(), names)

    @property
    def members(self) -> np.ndarray:
        """For each combination, a 1 under each attribute's class that it has."""
        first = np.unique(self.joint.of_row, return_index=True)[1]
        return np.hstack([np.eye(len(c.names))[c.of_row[first]] for c in self.attributes.values()])

    def dataset(self, x: list[np.ndarray], attribute: Classes) -> Dataset:
        """`x` has the features of each split."""
        train, validation, test = (
            Split(features, self.target.of_row[rows], attribute.of_row[rows])
            for features, rows in zip(x, self.splits, strict=True)
        )
        return Dataset(train, validation, test, Labels(self.target.names, attribute.names))

    def inputs(self, candidates: list[str]) -> list[str]:
        """The candidates that have no other role."""
        roles, table = self.roles, self.table
        taken = {label.column_in(table) for label in roles.labels}
        taken |= {
            find_column(table, name, True) for name in (*filter(None, [roles.id]), *roles.drop)
        }
        return [name for name in candidates if name not in taken]

    def encode(self, schema: Schema, counts: Counter[str] | None = None) -> list[np.ndarray]:
        x = schema.encode(self.table, self.decimal, counts=counts)
        return [x[rows] for rows in self.splits]

    def features(self, candidates: list[str]) -> Features:
        """Of those that have no other role. Adds notes."""
        found = self.features_of(self.inputs(candidates))
        listed = "; ".join(f"'{name}' is {why}" for name, why in found.unused.items())
        if not found.schema.columns:
            raise InputError(f"no column is left to learn from. {listed}")
        self.notes.extend(filter(None, [listed and f"Columns left out: {listed}.", found.note]))
        return found

    def features_of(self, columns: list[str]) -> Features:
        # A row a person, or someone's own value could pass for a category. None of them certifies.
        rows = np.concatenate([self.splits[0][self.training_people], self.splits[1]])
        schema, unused = fit_schema(self.table[columns].iloc[rows], self.decimal)
        counts: Counter[str] = Counter()
        x = self.encode(schema, counts)
        fitted = tuple(replace(c, tolerant=counts[c.others] > 0) for c in schema.columns)
        unexamined = [name for name, why in unused.items() if why not in ("empty", "constant")]
        unexamined += [c.name for c in fitted if counts[c.others] > 0.1 * len(self.table)]
        return Features(replace(schema, columns=fitted), x, unused, unexamined, cell_note(counts))


def cell_note(counts: Counter[str]) -> str | None:
    listed = ", ".join(f"{count:,} {what}" for what, count in (+counts).most_common(20))
    return (
        f"Cells: {listed}. A missing or infinite number counts as its column's mean, and rare or "
        "unseen categories count as one."
        if listed
        else None
    )


def cohort_of(
    table: pd.DataFrame,
    decimal: str,
    roles: Roles,
    shares: tuple[float, float],
    seed: int,
    fitted: bool = False,
) -> Cohort:
    """`shares` of the people train and validate. If `fitted`, the roles are a saved encoder's."""
    columns = [label.column_in(table) for label in roles.sensitive]
    if roles.target and roles.target.column_in(table) in columns:
        raise InputError(f"'{roles.target.column}' cannot be both the target and sensitive")
    if roles.id and find_column(table, roles.id) in [
        label.column_in(table) for label in roles.labels
    ]:
        raise InputError(f"'{roles.id}' cannot be both the id and a label")
    read = {label.name: label.read(table, decimal, not fitted) for label in roles.labels}
    notes = []
    for name, classes in read.items():
        for mark, reason in ((MISSING, "is missing"), (LEFT_OUT, "has a class that is left out")):
            if count := (classes.of_row == mark).sum():
                notes.append(
                    f"{count:,} rows are not used, as '{name}' {reason}. Nothing is promised for "
                    "such rows."
                )
    usable = np.flatnonzero(np.all([classes.of_row >= 0 for classes in read.values()], axis=0))
    table, read = table.iloc[usable], {name: classes.take(usable) for name, classes in read.items()}
    for name, classes in read.items():
        if len(classes.names) < 2:
            found = f"one class only ('{classes.names[0]}')" if classes.names else "no usable row"
            raise TooFewRowsError(f"'{name}' has {found}. {' '.join(notes)}".strip())

    attributes = {label.name: read[label.name] for label in roles.sensitive}
    target = read[roles.target.name] if roles.target else Classes(np.zeros(len(table), int), [""])
    people, remarks = people_of(table, roles.id)
    notes += remarks
    splits = _split(people, [classes.of_row for classes in attributes.values()], shares, seed)
    for name, classes in attributes.items():
        sizes = np.bincount(classes.of_row[np.unique(people, return_index=True)[1]], minlength=2)
        if np.sort(sizes)[-2] < FEWEST_PEOPLE:
            listed = ", ".join(
                f"'{n}' has {size}"
                for n, size in list(zip(classes.names, sizes, strict=False))[:10]
            )
            raise TooFewRowsError(
                f"too few rows to judge '{name}': two classes need {FEWEST_PEOPLE} people each, "
                f"and {listed}"
            )
    return Cohort(
        table,
        decimal,
        roles,
        attributes,
        target,
        splits,
        np.unique(people[splits[0]], return_index=True)[1],
        notes,
    )


def _split(
    people: np.ndarray, strata: list[np.ndarray], shares: tuple[float, float], seed: int
) -> list[np.ndarray]:
    rng = stream(seed, "split")
    shuffled = rng.permutation(len(people))
    chosen = shuffled[np.sort(np.unique(people[shuffled], return_index=True)[1])]  # a row each
    chosen = chosen[np.lexsort([classes[chosen] for classes in strata])]
    # Dealing them out in this order gives every class its share of each split.
    places = np.arange(len(chosen)) * (np.sqrt(5) - 1) / 2 % 1
    part = np.searchsorted(np.cumsum(shares), places)
    train = np.flatnonzero(np.isin(people, people[chosen[part == 0]]))
    return [rng.permutation(rows) for rows in (train, chosen[part == 1], chosen[part == 2])]

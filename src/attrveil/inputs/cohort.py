"""A table's usable rows, with their labels, divided among training, validation and test."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.attribute import Attribute, Given
from attrveil.core.dataset import Dataset, Split
from attrveil.core.randomness import stream
from attrveil.core.target import NO_TARGET, Number, SingleLabel, Target
from attrveil.errors import InputError, TooFewRowsError
from attrveil.inputs import caveats
from attrveil.inputs.given import read_given, title_of
from attrveil.inputs.labels import MAX_CLASSES, Combinations, RowClasses
from attrveil.inputs.people import people_of
from attrveil.inputs.repeats import Repeats, find_repeats
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import COUNTER, DATE, Schema, cell_notes, fit_schema
from attrveil.inputs.source import find_column
from attrveil.inputs.texts import dimensions_of
from attrveil.inputs.wording import listed

FEWEST_PEOPLE = 30  # in a class that can be judged

# The shares of the people who train and who validate. The rest are the test rows.
AUDIT_SHARES = 0.5, 0.2
FIT_SHARES = 0.4, 0.1


class Features(NamedTuple):
    """Some columns of a cohort, encoded."""

    schema: Schema
    data: Dataset
    unused: dict[str, str]  # the columns that the schema leaves out, and why
    notes: list[str]


@dataclass(frozen=True)
class Cohort:
    table: pd.DataFrame
    decimal: str
    roles: Roles
    attributes: dict[str, RowClasses]
    target: Target
    y: np.ndarray
    given: Combinations | None
    # The table's rows in each split, shuffled. Validation and test have one row for each person.
    splits: list[np.ndarray]
    training_people: np.ndarray  # the places, among the training rows, of one row for each person
    people: np.ndarray  # each row's person
    repeats: Repeats | None  # set if people repeat, and no id says which rows are whose
    notes: list[str]  # how the table was read
    caveats: list[str]  # what the figures do not cover

    @property
    def kept(self) -> list[str]:
        return [find_column(self.table, name) for name in self.roles.keep]

    @property
    def id(self) -> str | None:
        return find_column(self.table, self.roles.id) if self.roles.id else None

    @property
    def embeddings(self) -> dict[str, list[str]]:
        """The columns that hold each text column's embedding, once they have been added."""
        table = self.table
        return {find_column(table, n): dimensions_of(n, table.columns) for n in self.roles.text}

    def with_columns_of(self, table: pd.DataFrame) -> "Cohort":
        """The same people, in the whole table after it has gained columns."""
        return replace(self, table=table.loc[self.table.index]) if self.roles.text else self

    def class_sizes(self, attribute: str) -> np.ndarray:
        """The people in each class."""
        return _class_sizes(self.attributes[attribute], self.people)

    def small_classes(self, attribute: str) -> list[str]:
        """The classes that have too few people to be judged."""
        sizes = zip(self.attributes[attribute].names, self.class_sizes(attribute), strict=True)
        return [name for name, size in sizes if size < FEWEST_PEOPLE]

    def features(self, candidates: list[str], dates: bool = False) -> Features:
        """Encode those of the columns that have no other role, and note what was left out."""
        found = self.features_of(self.without_other_roles(candidates), dates)
        reasons = "; ".join(f"'{name}' is {why}" for name, why in found.unused.items())
        if {DATE, COUNTER} & set(found.unused.values()):
            reasons += (
                ". Later rows will have other dates and counters, which would void a certificate. "
                "To use such a column all the same, give --learn-from"
            )
        if not found.schema.columns:
            raise InputError(f"no column is left to learn from. {reasons}")
        if reasons:
            self.notes.append(f"Columns left out: {reasons}.")
        self.notes.extend(found.notes)
        return found

    def features_of(self, columns: list[str], dates: bool = False) -> Features:
        """With `dates`, every date is a feature, and not only those that the roles name."""
        # The schema sees no certifying row. It also sees one row for each person, or a value that
        # only one person has could pass for a common category.
        rows = np.concatenate([self.splits[0][self.training_people], self.splits[1]])
        embeddings = self.embeddings
        columns = [one for name in columns for one in embeddings.get(name, [name])]
        insisted = [find_column(self.table, name, True) for name in self.roles.learn_from]
        schema, unused = fit_schema(self.table[columns].iloc[rows], self.decimal, insisted, dates)
        counts: Counter[str] = Counter()
        data = self.encode(schema, counts)
        fitted = tuple(replace(c, tolerant=counts[c.others] > 0) for c in schema.columns)
        return Features(replace(schema, columns=fitted), data, unused, cell_notes(counts))

    def encode(self, schema: Schema, counts: Counter[str] | None = None) -> Dataset:
        data = self.labelled(schema.encode(self.table, self.decimal, counts=counts))
        return replace(data, categories=schema.categories, marked_numbers=schema.marked_numbers)

    def labelled(self, x: np.ndarray) -> Dataset:
        """Features for each row of the table, in their splits and with their labels."""
        attribute, a = self._combined_attribute
        given, w = None, None
        if self.given:
            names = tuple(title_of(value) for value in self.given.names)
            given, w = Given(names, bool(self.roles.released_given)), self.given.of_row
        train, validation, test = (Split(x, self.y, a, w).take(rows) for rows in self.splits)
        return Dataset(train, validation, test, self.target, attribute, given=given)

    @cached_property
    def _combined_attribute(self) -> tuple[Attribute, np.ndarray]:
        """The attribute whose classes are the combinations that occur, and each row's class."""
        singles = [Attribute(tuple(c.names), title) for title, c in self.attributes.items()]
        combined = Combinations.of(list(self.attributes.values()))
        if len(singles) == 1:
            return singles[0], combined.of_row
        columns = len(self.roles.sensitive)  # their combination may follow them
        names = tuple(" and ".join(name[:columns]) for name in combined.names)
        components = tuple(zip(singles, map(tuple, combined.classes.T.tolist()), strict=True))
        title = " and ".join(list(self.attributes)[:columns])
        return Attribute(names, title, components), combined.of_row

    def without_other_roles(self, candidates: list[str]) -> list[str]:
        roles, table = self.roles, self.table
        taken = {label.column_in(table) for label in roles.labels}
        for name in [roles.id, *roles.drop] if roles.id else roles.drop:
            taken.add(find_column(table, name, repeats_allowed=True))
        return [name for name in candidates if name not in taken]


def cohort_of(
    table: pd.DataFrame,
    decimal: str,
    roles: Roles,
    shares: tuple[float, float],
    seed: int,
    saved_roles: bool = False,
    any_number: bool = False,
    number_target: bool = False,
) -> Cohort:
    """Read the labels, and split the people.

    Args:
        saved_roles: the roles are a saved encoder's, and may name classes that are absent.
        any_number: the attributes may have any number of classes.
        number_target: the target is read as a number, and not as classes.
    """
    _refuse_double_roles(table, roles)
    labels = {
        label.name: label.read(
            table, decimal, not saved_roles, any_number and label in roles.sensitive
        )
        for label in (roles.sensitive if number_target else roles.labels)
    }
    read = [label for label in roles.labels if label.name in labels]
    limits = [line for one in read for line in caveats.about_label(one, labels[one.name])]
    y = np.zeros(len(table), int)
    if roles.target and number_target:
        y = roles.target.read_number(table, decimal)
        limits += caveats.about_missing(roles.target, np.isnan(y))
    usable = np.flatnonzero(np.all([~np.isnan(y), *(c.of_row >= 0 for c in labels.values())], 0))
    table, y = table.iloc[usable], y[usable]
    labels = {name: classes.take(usable) for name, classes in labels.items()}
    for name, classes in labels.items():
        if len(classes.names) < 2:
            raise _one_class_error(name, classes, limits)

    attributes = {label.name: labels[label.name] for label in roles.sensitive}
    people = people_of(table, roles.id)
    _require_people(attributes, people)
    if people.max() + 1 < len(table):
        limits.append(caveats.about_rows_of_people(len(table), people.max() + 1))
    repeats = repeats_in(table, decimal, roles, list(attributes.values()), _first_rows(people))
    if repeats:
        limits.append(caveats.about_repeats(repeats, roles.id))
    splits = _split(people, [classes.of_row for classes in attributes.values()], shares, seed)
    target = NO_TARGET
    if number_target:  # no certifying row has a say in the fit
        target = Number.spanning(y[np.concatenate(splits[:2])])
    elif roles.target:
        classes = labels[roles.target.name]
        target, y = SingleLabel(tuple(classes.names)), classes.of_row
    return Cohort(
        table=table,
        decimal=decimal,
        roles=roles,
        attributes=attributes | _combination(attributes) if roles.combined else attributes,
        target=target,
        y=y,
        given=read_given(table, roles.given, decimal) if roles.given else None,
        splits=splits,
        training_people=_first_rows(people[splits[0]]),
        people=people,
        repeats=None if roles.id else repeats,
        notes=[
            f"The classes {listed(names)} of '{name}' look like one class, but count as different."
            for name, classes in labels.items()
            for names in islice(classes.lookalikes(), 5)
        ],
        caveats=limits,
    )


def has_number_target(table: pd.DataFrame, decimal: str, roles: Roles) -> bool:
    return bool(roles.target and roles.target.is_number_in(table, decimal))


def _combination(attributes: dict[str, RowClasses]) -> dict[str, RowClasses]:
    if len(attributes) < 2:
        raise InputError("--combined needs two sensitive columns or more")
    combined = Combinations.of(list(attributes.values()))
    if len(combined.names) > MAX_CLASSES:
        raise InputError(
            f"the sensitive columns have {len(combined.names)} combinations; the limit is "
            f"{MAX_CLASSES}"
        )
    names = [" and ".join(name) for name in combined.names]
    return {" and ".join(attributes): RowClasses(combined.of_row, names)}


def repeats_in(
    table: pd.DataFrame, decimal: str, roles: Roles, attributes: list[RowClasses], rows: np.ndarray
) -> Repeats | None:
    """Signs that some of the `rows` are one person. Columns that will be dropped show them too."""
    sensitive = [label.column_in(table) for label in roles.sensitive]
    classes = Combinations.of(attributes).of_row
    return find_repeats(table.drop(columns=sensitive).iloc[rows], decimal, classes[rows])


def _refuse_double_roles(table: pd.DataFrame, roles: Roles) -> None:
    sensitive = [label.column_in(table) for label in roles.sensitive]
    if roles.target and roles.target.column_in(table) in sensitive:
        raise InputError(f"'{roles.target.column}' cannot be both the target and sensitive")
    labels = [label.column_in(table) for label in roles.labels]
    if roles.id and find_column(table, roles.id) in labels:
        raise InputError(f"'{roles.id}' cannot be both the id and a label")
    withheld = [find_column(table, name, True) for name in (*roles.drop, roles.id) if name]
    for name in roles.learn_from:
        if find_column(table, name, True) in (*labels, *withheld):
            raise InputError(f"'{name}' is a label, dropped or the id, and cannot be learnt from")
    given = [label.column_in(table) for label in roles.given]
    for name in roles.text:
        if find_column(table, name) in (*labels, *withheld, *given):
            raise InputError(
                f"'{name}' is a label, given, dropped or the id, and cannot be embedded"
            )
    for column in given:
        if column in sensitive or column in withheld:
            raise InputError(f"'{column}' is given, and so cannot be sensitive, dropped or the id")
        if given.count(column) > 1:
            raise InputError(f"'{column}' is given twice. Give it once, with one cut at most")
        if column in [find_column(table, name) for name in roles.keep]:
            raise InputError(f"'{column}' is given, and so is released without --keep")


def _one_class_error(name: str, classes: RowClasses, reasons: list[str]) -> TooFewRowsError:
    problem = f"'{name}' has one class only" if classes.names else f"'{name}' has no usable row"
    which = f" ('{classes.names[0]}')" if classes.names else ""
    return TooFewRowsError(
        " ".join([f"{problem}{which}.", *reasons]), discreet=" ".join([f"{problem}.", *reasons])
    )


def _require_people(attributes: dict[str, RowClasses], people: np.ndarray) -> None:
    for name, classes in attributes.items():
        sizes = _class_sizes(classes, people)
        second_largest = np.sort(sizes)[-2]
        if second_largest < FEWEST_PEOPLE:
            have = [f"'{n}' has {size}" for n, size in zip(classes.names, sizes, strict=True)]
            problem = f"too few rows to judge '{name}': two classes need {FEWEST_PEOPLE} people"
            raise TooFewRowsError(
                f"{problem} each, and {', '.join(have[:10])}",
                discreet=f"{problem} each, and the second largest has {second_largest}.",
            )


def _class_sizes(classes: RowClasses, people: np.ndarray) -> np.ndarray:
    return np.bincount(classes.of_row[_first_rows(people)], minlength=len(classes.names))


def _first_rows(people: np.ndarray) -> np.ndarray:
    """The place of each person's first row."""
    return np.unique(people, return_index=True)[1]


def _split(
    people: np.ndarray, strata: list[np.ndarray], shares: tuple[float, float], seed: int
) -> list[np.ndarray]:
    rng = stream(seed, "split")
    shuffled = rng.permutation(len(people))
    chosen = shuffled[np.sort(_first_rows(people[shuffled]))]  # a random row of each person
    chosen = chosen[np.lexsort([classes[chosen] for classes in strata])]
    # Steps of the golden ratio spread any run of people evenly over [0, 1). As they are sorted by
    # class, every class gets its share of each split.
    places = np.arange(len(chosen)) * (np.sqrt(5) - 1) / 2 % 1
    part = np.searchsorted(np.cumsum(shares), places)
    training_people = people[chosen[part == 0]]
    train = np.flatnonzero(np.isin(people, training_people))  # they train with all of their rows
    return [rng.permutation(rows) for rows in (train, chosen[part == 1], chosen[part == 2])]

"""A table's usable rows, with their labels, divided among training, validation and test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.arrays import EMBEDDING_WIDTH
from attrveil.core.attribute import Attribute, Given
from attrveil.core.dataset import Dataset, Split
from attrveil.core.target import NO_TARGET, Number, SingleLabel, Target
from attrveil.files.arrays import DIMENSION
from attrveil.files.column import fold
from attrveil.files.table import Table
from attrveil.inputs.embeddings import dimensions_of
from attrveil.inputs.given import read_given, title_of
from attrveil.inputs.labels import (
    LEFT_OUT,
    MAX_CLASSES,
    MISSING,
    Combinations,
    LabelColumn,
    RowClasses,
)
from attrveil.inputs.people import first_rows, person_keys
from attrveil.inputs.repeats import Repeats, find_repeats
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import CellCounts, Schema, Unused, fit_schema
from attrveil.inputs.splits import split_rows
from attrveil.notices import Notice, RefusalError, TooFewRowsError, notice
from attrveil.synthesis.levels import CROWD

FEWEST_PEOPLE = 30  # in a class that can be judged
RARE_CLASS = "(rare "  # and a number, in place of its name
LIKE_SCALE = 4  # times the usual standard deviation, at most

# The shares of the people who train and who validate. The rest are the test rows.
AUDIT_SHARES = 0.5, 0.2
FIT_SHARES = 0.4, 0.1


class Features(NamedTuple):
    """Some columns of a cohort, encoded."""

    schema: Schema
    data: Dataset
    unused: dict[str, Unused]
    counts: CellCounts


@dataclass(frozen=True)
class Cohort:
    table: Table
    roles: Roles
    attributes: dict[str, RowClasses]
    target: Target
    y: np.ndarray
    given: Combinations | None
    # The table's rows in each split, shuffled. Validation and test have one row for each person.
    splits: list[np.ndarray]
    people: np.ndarray  # each row's person
    people_repeat: bool  # and no id says which rows are whose
    notices: list[Notice]  # whoever works on the cohort adds to these

    @property
    def kept(self) -> list[str]:
        return [self.table.find(name).name for name in self.roles.keep]

    @property
    def id(self) -> str | None:
        return self.table.find(self.roles.id).name if self.roles.id else None

    @property
    def embeddings(self) -> dict[str, list[str]]:
        """The columns that hold each text column's embedding, once they have been added."""
        return {self.table.find(n).name: dimensions_of(n, self.table) for n in self.roles.text}

    @cached_property
    def training_people(self) -> np.ndarray:
        """The places, among the training rows, of one row for each person."""
        return first_rows(self.people[self.splits[0]])

    def with_columns_of(self, table: Table) -> "Cohort":
        """The same people, in the whole table after it has gained columns."""
        added = [name for name in table if name not in self.table]
        return replace(self, table=self.table.beside(table.cells[added])) if added else self

    def class_sizes(self, attribute: str) -> np.ndarray:
        """The people in each class."""
        return _class_sizes(self.attributes[attribute], self.people)

    def small_classes(self, attribute: str) -> list[str]:
        """The classes that have too few people to be judged."""
        sizes = zip(self.attributes[attribute].names, self.class_sizes(attribute), strict=True)
        return [name for name, size in sizes if size < FEWEST_PEOPLE]

    def without_rare_names(self) -> "Cohort":
        """Names are saved and shown, and that of a tiny class may be one person's own value."""

        def is_rare(of_row: np.ndarray) -> list[bool]:
            pairs = np.unique(of_row * len(of_row) + self.people)
            return (np.bincount(pairs // len(of_row)) < CROWD).tolist()

        def renamed(names: Sequence[str], of_row: np.ndarray) -> list[str]:
            pairs = enumerate(zip(names, is_rare(of_row), strict=True))
            return [f"{RARE_CLASS}{n})" if rare else own for n, (own, rare) in pairs]

        given, target = self.given, self.target
        if given:
            titles = renamed([""] * len(given.names), given.of_row)
            pairs = zip(given.names, titles, strict=True)
            given = given._replace(names=[(new,) * len(own) if new else own for own, new in pairs])
        if target.classes:
            target = replace(target, names=tuple(renamed(target.names, self.y)))
        attributes = {
            n: c._replace(names=renamed(c.names, c.of_row)) for n, c in self.attributes.items()
        }
        return replace(self, attributes=attributes, given=given, target=target)

    def without_other_roles(self, candidates: list[str]) -> list[str]:
        withheld = set(self.roles.withheld_in(self.table))
        return [name for name in candidates if name not in withheld]

    def features(self, candidates: list[str], whole_rows: bool = False) -> Features:
        """Encode those of the columns that have no other role, and say what was left out."""
        found = self.features_of(self.without_other_roles(candidates), whole_rows)
        for_later_rows = {Unused.DATE, Unused.COUNTER} & set(found.unused.values())
        figures = {"reasons": list(found.unused.values()), "dated": bool(for_later_rows)}
        if not found.schema.columns:
            raise RefusalError("no_features", *found.unused, **figures)
        passed_on = (Unused.CONSTANT, Unused.EMPTY) if whole_rows else ()
        if unused := {name: why for name, why in found.unused.items() if why not in passed_on}:
            figures["reasons"] = list(unused.values())
            self.notices.append(notice("columns_unused", *unused, **figures))
        if not whole_rows:  # there, blanks and rare categories have stand-ins like any cell
            self.notices.extend(found.counts.notices())
        return found

    def features_of(self, columns: list[str], whole_rows: bool = False) -> Features:
        """`fit_schema` explains `whole_rows`."""
        # The schema sees no certifying row. It also sees one row for each person, or a value that
        # only one person has could pass for a common category.
        rows = np.concatenate([self.splits[0][self.training_people], self.splits[1]])
        embeddings, counts = self.embeddings, CellCounts()
        columns = [one for name in columns for one in embeddings.get(name, [name])]
        insisted, categorical = (
            [self.table.find(name, True).name for name in names]
            for names in (self.roles.learn_from, self.roles.categorical)
        )
        fitted_on = self.table.select(columns).take(rows)
        schema, unused = fit_schema(fitted_on, insisted, categorical, whole_rows)
        data = self.encode(schema, counts)
        fitted = tuple(replace(c, tolerant=counts.unseen[c.name] > 0) for c in schema.columns)
        return Features(replace(schema, columns=fitted), data, unused, counts)

    def encode(self, schema: Schema, counts: CellCounts | None = None) -> Dataset:
        data = self.labelled(schema.encode(self.table, counts))
        return replace(
            data,
            categories=schema.categories,
            marked_numbers=schema.marked_numbers,
            embedded=[schema.places[name].start for name in self._dimensions(schema)],
        )

    def _dimensions(self, schema: Schema) -> list[str]:
        """The columns of embeddings. Only a table of many real numbers of like scale is one."""
        plain = [c for c in schema.columns if c.kind == "number" and not c.levels]
        scales, sample = [c.scale for c in plain], self.table.take(self.splits[0][:200])
        if (
            len(plain) == len(schema.columns) >= EMBEDDING_WIDTH
            and max(scales) <= LIKE_SCALE * np.median(scales)
            and all((sample.find(c.name, True).numbers % 1 > 0).any() for c in plain)
        ):
            return [column.name for column in plain]
        of_texts = self.roles.dimensions_in(schema.places)
        return [c.name for c in plain if c.name in of_texts or c.name.startswith(DIMENSION)]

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


def cohort_of(
    table: Table,
    roles: Roles,
    shares: tuple[float, float],
    seed: int,
    number_target: bool = False,
    any_number: bool = False,
    saved_roles: bool = False,
    split: str | None = None,
) -> Cohort:
    """Read the labels, and split the people.

    Args:
        number_target: the target is read as a number, and not as classes.
        any_number: the attributes may have any number of classes.
        saved_roles: the roles are a saved encoder's, and may name classes that are absent.
        split: the column that names each row's split, in place of `shares`.
    """
    roles.refuse_clashes(table)
    labels, notices, y = dict[str, RowClasses](), list[Notice](), np.zeros(len(table), int)
    for label in roles.labels:
        if number_target and label is roles.target:
            y = label.read_number(table)
            notices += _about_label(label, RowClasses(np.where(np.isnan(y), MISSING, 0), []), table)
        else:
            labels[label.name] = label.read(
                table, not saved_roles, any_number and label in roles.sensitive
            )
            notices += _about_label(label, labels[label.name], table)
    usable = np.flatnonzero(np.all([~np.isnan(y), *(c.of_row >= 0 for c in labels.values())], 0))
    if len(usable) < len(table):
        table, y = table.take(usable), y[usable]
    labels = {name: classes.take(usable) for name, classes in labels.items()}
    for name, classes in labels.items():
        if len(classes.names) < 2:
            causes = "label_missing", "classes_left_out"
            unused = [one.columns[0] for one in notices if one.kind in causes]
            raise TooFewRowsError("one_class", name, classes=classes.names, unused=unused)
        notices += [notice("lookalikes", name, classes=c) for c in islice(classes.lookalikes(), 5)]

    attributes = {label.name: labels[label.name] for label in roles.sensitive}
    people = (
        pd.factorize(person_keys(table.find(roles.id)))[0] if roles.id else np.arange(len(table))
    )
    for name, classes in attributes.items():
        if np.sort(sizes := _class_sizes(classes, people))[-2] < FEWEST_PEOPLE:
            raise TooFewRowsError(
                "small_classes", name, classes=classes.names, sizes=sizes, fewest=FEWEST_PEOPLE
            )
    if people.max() + 1 < len(table):
        notices.append(notice("rows_of_people", rows=len(table), people=people.max() + 1))
    if repeats := repeats_in(table, roles, list(attributes.values()), first_rows(people)):
        kind = "people_may_repeat" if roles.id else "people_repeat"
        notices.append(notice(kind, *repeats.columns, id=roles.id, repeats=repeats._asdict()))
    strata = [classes.of_row for classes in attributes.values()]
    splits = split_rows(people, strata, shares, seed, table.find(split) if split else None)
    target = NO_TARGET
    if number_target:  # no certifying row has a say in the fit
        target = Number.spanning(y[np.concatenate(splits[:2])])
    elif roles.target:
        classes = labels[roles.target.name]
        target, y = SingleLabel(tuple(classes.names)), classes.of_row
    if roles.combined:
        attributes |= _combination(attributes)
    given = read_given(table, roles.given) if roles.given else None
    people_repeat = bool(repeats and not roles.id)
    return Cohort(
        table, roles, attributes, target, y, given, splits, people, people_repeat, notices
    )


def repeats_in(
    table: Table, roles: Roles, attributes: list[RowClasses], rows: np.ndarray
) -> Repeats | None:
    """Signs that some of the `rows` are one person. Columns that will be dropped show them too."""
    sensitive = [label.column_in(table).name for label in roles.sensitive]
    others = table.select(name for name in table if name not in sensitive)
    return find_repeats(others.take(rows), Combinations.of(attributes).of_row[rows])


def _about_label(label: LabelColumn, classes: RowClasses, table: Table) -> Iterator[Notice]:
    if (is_missing := classes.of_row == MISSING).any():
        spelt = set(map(fold, set(label.column_in(table).stripped.each[is_missing])))
        unknown = [word for word in label.missing if word and fold(word) in spelt]
        figures = {"rows": is_missing.sum(), "all_rows": len(table), "unknown": unknown}
        yield notice("label_missing", label.name, **figures)
    if left_out := (classes.of_row == LEFT_OUT).sum():
        yield notice("classes_left_out", label.name, classes=label.left_out, rows=left_out)
    for members in classes.pooled.values():
        yield notice("classes_pooled", label.name, classes=members)


def _combination(attributes: dict[str, RowClasses]) -> dict[str, RowClasses]:
    if len(attributes) < 2:
        raise RefusalError("nothing_to_combine")
    combined = Combinations.of(list(attributes.values()))
    names = [" and ".join(name) for name in combined.names]
    if len(names) > MAX_CLASSES:
        raise RefusalError("many_combinations", found=len(names), most=MAX_CLASSES, given=False)
    return {" and ".join(attributes): RowClasses(combined.of_row, names)}


def _class_sizes(classes: RowClasses, people: np.ndarray) -> np.ndarray:
    return np.bincount(classes.of_row[first_rows(people)], minlength=len(classes.names))

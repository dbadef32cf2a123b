"""A column as classes: a target, or a sensitive attribute."""

import csv
import operator
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.attribute import MOST_JUDGED_CLASSES
from attrveil.core.storage import Part
from attrveil.errors import InputError, unknown
from attrveil.files.column import Column, column_of, fold
from attrveil.files.numbers import BLANKS
from attrveil.files.table import Table
from attrveil.notices import RefusalError
from attrveil.synthesis.levels import CROWD

MAX_CLASSES, MAX_NUMBERS = MOST_JUDGED_CLASSES, 20
LARGEST_NUMBER = 1e100  # of a target, so that its errors can be squared
MISSING, LEFT_OUT = -1, -2
NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
CUT = re.compile(rf"(.+?)\s*(>=|<=|>|<)\s*({NUMBER}(?:\s*/\s*{NUMBER})*)")
COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


class RowClasses(NamedTuple):
    of_row: np.ndarray  # a class's number, or MISSING, or LEFT_OUT
    names: list[str]
    pooled: Mapping[str, tuple[str, ...]] = {}  # the classes that each pool holds, by its name

    def take(self, rows: np.ndarray) -> "RowClasses":
        """The classes of just these rows, numbered anew so that none is empty."""
        present, index = np.unique(self.of_row[rows], return_inverse=True)
        return RowClasses(index, [self.names[number] for number in present], self.pooled)

    def lookalikes(self) -> Iterator[list[str]]:
        """Sets of classes whose names differ only in accents, spaces, quotes or a final stop."""
        by_letters: dict[str, list[str]] = {}
        for name, size in zip(self.names, np.bincount(self.of_row), strict=True):
            plain = unicodedata.normalize("NFKD", name.casefold()).strip(".,;:!")
            letters = re.sub(r"[\s_'\"\u0300-\u036f\u200b\ufeff]|(?<=[a-z])-(?=[a-z])", "", plain)
            # The name of a tiny class is not shown, as it may be one person's own value.
            by_letters.setdefault(letters, []).append(name if size >= CROWD else "a rare spelling")
        return (names for names in by_letters.values() if len(names) > 1)

    def with_missing_class(self) -> "RowClasses":
        """The same, with the rows that have no class as one more, whose name is empty."""
        of_row = np.where(self.of_row < 0, len(self.names), self.of_row)
        return RowClasses(of_row, [*self.names, ""]).take(np.arange(len(of_row)))


class Combinations(NamedTuple):
    """The combinations of several columns' classes that occur."""

    of_row: np.ndarray
    classes: np.ndarray  # a row for each combination, with its class in each column
    names: list[tuple[str, ...]]

    @classmethod
    def of(cls, columns: Sequence[RowClasses]) -> "Combinations":
        of_row = np.zeros(len(columns[0].of_row), int)
        for column in columns:  # numbering them anew each time keeps the numbers small
            of_row = np.unique(of_row * len(column.names) + column.of_row, return_inverse=True)[1]
        first_rows = np.unique(of_row, return_index=True)[1]
        classes = np.column_stack([column.of_row[first_rows] for column in columns])
        names = [
            tuple(column.names[index] for column, index in zip(columns, row, strict=True))
            for row in classes
        ]
        return cls(of_row, classes, names)


@dataclass(frozen=True, eq=False)
class LabelColumn(Part):
    """Where a label comes from. `name` is a column, or a cut such as "age>35" or "age>35/60"."""

    name: str
    pools: tuple[tuple[str, ...], ...] = ()  # classes that count as one
    left_out: tuple[str, ...] = ()
    holds_codes: bool = False  # the user declared its numbers to be classes
    missing: tuple[str, ...] = ()  # what stands for no class, unless it is pooled or left out

    @property
    def column(self) -> str:
        cut = CUT.fullmatch(self.name.strip())
        return cut[1] if cut else self.name

    def column_in(self, table: Table) -> Column:
        return table.find(self.name if self.name in table else self.column)

    def cut_in(self, table: Table) -> re.Match[str] | None:
        return None if self.name in table else CUT.fullmatch(self.name.strip())

    def is_number_in(self, table: Table) -> bool:
        """Whether the column is uncut, and mostly holds more different numbers than classes do."""
        column = self.column_in(table)
        finite = column.numbers[np.isfinite(column.numbers)]
        if self.holds_codes or self.cut_in(table) or len(finite) <= len(_stray_words(column)):
            return False
        return len(np.unique(finite)) > _most_numbers(finite, any_number=False)

    def read_number(self, table: Table) -> np.ndarray:
        """Each row's number, or NaN if it is missing."""
        column = self.column_in(table)
        if words := _stray_words(column):
            raise RefusalError("words_among_numbers", column.name, cells=len(words), cell=words[0])
        numbers = np.where(np.isfinite(column.numbers), column.numbers, np.nan)
        if (np.abs(numbers) > LARGEST_NUMBER).any():
            raise InputError(f"'{column.name}' has numbers beyond ±{LARGEST_NUMBER:g}")
        return numbers

    def read(
        self, table: Table, rules_must_apply: bool = True, any_number: bool = False
    ) -> RowClasses:
        """With `any_number`, there is no limit on the classes, unless they are fractions."""
        column = self._without_unknowns(self.column_in(table))
        name, numbers, words = column.name, column.numbers, _stray_words(column)
        if cut := self.cut_in(table):
            if words:
                raise RefusalError("cut_of_words", name, cut=self.name, cell=words[0])
            return _bands(name, numbers, cut)

        finite, numeric = numbers[np.isfinite(numbers)], not words and not np.isnan(numbers).all()
        count = len(np.unique(finite))
        if numeric and not self.holds_codes and count > _most_numbers(finite, any_number):
            raise RefusalError("needs_a_cut", name, numbers=count, median=np.median(finite))
        keys = pd.Series(column.keys.each, dtype="category")
        keys = keys.where(np.isfinite(numbers) if numeric else keys != "")
        if keys.nunique() > MAX_CLASSES and not any_number:
            raise InputError(f"'{name}' has {keys.nunique():,} classes; the limit is {MAX_CLASSES}")
        return self._grouped(column, keys, numeric, rules_must_apply)

    def _without_unknowns(self, column: Column) -> Column:
        """The column, with an empty cell wherever the class is said to be unknown."""
        if not self.missing:
            return column
        ruled = [*self.left_out, *(name for pool in self.pools for name in pool)]
        unknown, kept = (
            set(column_of(w, column.notation).keys.texts) for w in (self.missing, ruled)
        )
        is_unknown = column.keys.texts.isin(unknown - kept - {""}).to_numpy()[column.keys.of_row]
        if not is_unknown.any():
            return column
        return column_of(
            np.where(is_unknown, "", column.stripped.each), column.notation, column.name
        )

    def _grouped(
        self, column: Column, keys: pd.Series, numeric: bool, rules_must_apply: bool
    ) -> RowClasses:
        order = sorted(keys.dropna().unique(), key=float if numeric else str)
        spellings = pd.Series(column.stripped.each).groupby(keys, observed=True)
        names = spellings.agg(lambda spelt: spelt.mode()[0]).to_dict()  # the commonest

        def keys_of(given: Sequence[str]) -> list[str]:
            found = column_of(given, column.notation).keys.each
            for word, key in zip(given, found, strict=True):
                if rules_must_apply and key not in names:
                    raise unknown(f"class of '{column.name}'", word, names.values())
                spelt.setdefault(key, word)
            return list(found)

        # A pool has one name in every table, whichever of its classes that has.
        name_of, spelt, pooled = dict(names), dict(names), dict[str, tuple[str, ...]]()
        for pool in _merged(list(map(keys_of, self.pools))):
            members = tuple(spelt[key] for key in pool)
            name_of |= dict.fromkeys(pool, " or ".join(members))
            pooled[" or ".join(members)] = members
        left_out = keys_of(self.left_out)
        classes = list(dict.fromkeys(name_of[key] for key in order if key not in left_out))
        place = {name: index for index, name in enumerate(classes)}
        number = {key: LEFT_OUT if key in left_out else place[name_of[key]] for key in order}
        numbers = np.array([*(number.get(key, MISSING) for key in keys.cat.categories), MISSING])
        return RowClasses(numbers[keys.cat.codes], classes, pooled)


def _bands(name: str, numbers: np.ndarray, cut: re.Match[str]) -> RowClasses:
    """A person's band is the number of thresholds that they pass."""
    sign, written = cut[2], {float(text): text.strip() for text in cut[3].split("/")}
    thresholds = sorted(written, reverse=sign.startswith("<"))
    passed = sum(COMPARE[sign](numbers, threshold) for threshold in thresholds)
    inside = [None, *(f"{name}{sign}{written[one]}" for one in thresholds)]
    outside = [*(f"{name}{OPPOSITE[sign]}{written[one]}" for one in thresholds), None]
    names = [" and ".join(filter(None, ends)) for ends in zip(inside, outside, strict=True)]
    return RowClasses(np.where(np.isfinite(numbers), passed, MISSING), names)


def _stray_words(column: Column) -> list[str]:
    return [word for word in column.keys.each[np.isnan(column.numbers)] if word not in BLANKS]


def _merged(pools: list[list[str]]) -> list[list[str]]:
    """Pools that share a class are one pool."""
    merged: list[list[str]] = []
    for pool in pools:
        shared = [key for other in merged if set(other) & set(pool) for key in other]
        merged = [other for other in merged if not set(other) & set(pool)]
        merged.append(list(dict.fromkeys([*shared, *pool])))
    return [pool for pool in merged if len(pool) > 1]


def _most_numbers(numbers: np.ndarray, any_number: bool) -> float:
    """Whole numbers that start at 0 or 1 look like class numbers. Others look like measurements."""
    if (numbers % 1).any():
        return MAX_NUMBERS
    if any_number:
        return np.inf
    return MAX_NUMBERS if numbers.min() > 1 else MAX_CLASSES


def with_rules(
    names: Sequence[str], pool: Sequence[str], leave_out: Sequence[str]
) -> tuple[LabelColumn, ...]:
    """The sensitive columns, with the classes that each pools or leaves out."""
    labels = {fold(name): LabelColumn(name) for name in names}
    for rule in pool:
        column, classes = _parsed_rule(rule, names)
        if len(classes) < 2:
            raise RefusalError("pool_of_one", rule=rule)
        labels[column] = replace(labels[column], pools=(*labels[column].pools, classes))
    for rule in leave_out:
        column, classes = _parsed_rule(rule, names)
        if not classes:
            raise InputError(f"'{rule}' needs a class or more, between commas")
        left_out = dict.fromkeys([*labels[column].left_out, *classes])
        labels[column] = replace(labels[column], left_out=tuple(left_out))
    return tuple(labels.values())


def _parsed_rule(rule: str, names: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """A rule is "COLUMN=CLASS,CLASS". With only one attribute, the column may be left off."""
    columns = {fold(name) for name in names}
    column, _, listed = rule.partition("=")
    if fold(column) not in columns:
        if len(columns) > 1 or (listed and column.isidentifier()):
            raise InputError(f"'{rule}' must start with one of {', '.join(names)}, then '='")
        column, listed = names[0], rule
    return fold(column), tuple(next(csv.reader([listed]), []))

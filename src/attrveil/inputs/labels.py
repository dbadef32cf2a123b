"""A column as classes: a target, or a sensitive attribute."""

import csv
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.errors import InputError, unknown
from attrveil.inputs.source import find_column
from attrveil.inputs.values import BLANKS, distinct, fold, read_keys, read_numbers
from attrveil.storage import Part

MAX_CLASSES, MAX_NUMBERS = 100, 20
MISSING, LEFT_OUT = -1, -2
CUT = re.compile(r"(.+?)\s*(>=|<=|>|<)\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)")
COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


class Classes(NamedTuple):
    of_row: np.ndarray  # a class's number, or MISSING, or LEFT_OUT
    names: list[str]

    def take(self, rows: np.ndarray) -> "Classes":
        """Those rows, with just the classes that they have."""
        present, index = np.unique(self.of_row[rows], return_inverse=True)
        return Classes(index, [self.names[number] for number in present])


@dataclass(frozen=True, eq=False)
class Label(Part):
    """`name` is a column, or a cut of one, such as "age>35"."""

    name: str
    pools: tuple[tuple[str, ...], ...] = ()  # classes that count as one
    left_out: tuple[str, ...] = ()

    @property
    def column(self) -> str:
        return cut[1] if (cut := CUT.fullmatch(self.name.strip())) else self.name

    def column_in(self, table: pd.DataFrame) -> str:
        return find_column(table, self.name if self.name in table else self.column)

    def read(self, table: pd.DataFrame, decimal: str, rules_must_apply: bool = True) -> Classes:
        cells = table[self.column_in(table)]
        numbers = read_numbers(cells, decimal)
        cut = CUT.fullmatch(self.name.strip()) if self.name not in table else None
        words = read_keys(cells[np.isnan(numbers)], decimal)
        numeric = words.isin(BLANKS).all() and not np.isnan(numbers).all()
        if cut:
            if not numeric:
                word = next((w for w in words if w not in BLANKS), "")
                raise InputError(f"'{self.name}' needs numbers, but '{cells.name}' holds '{word}'")
            index = np.where(np.isfinite(numbers), COMPARE[cut[2]](numbers, float(cut[3])), MISSING)
            return Classes(
                index, [f"{cells.name}{sign}{cut[3]}" for sign in (OPPOSITE[cut[2]], cut[2])]
            )

        finite = numbers[np.isfinite(numbers)]
        if numeric and len(np.unique(finite)) > (
            MAX_NUMBERS if (finite % 1).any() or finite.min() > 1 else MAX_CLASSES
        ):
            raise InputError(
                f"'{cells.name}' has {len(np.unique(finite)):,} different numbers. Say where to "
                f"cut it, as in '{cells.name}>{np.median(finite):g}', with the quotes."
            )
        keys = read_keys(cells, decimal)
        missing = ~np.isfinite(numbers) if numeric else (keys == "").to_numpy()
        return self._grouped(cells, keys.where(~missing), decimal, numeric, rules_must_apply)

    def _grouped(
        self, cells: pd.Series, keys: pd.Series, decimal: str, numeric: bool, must: bool
    ) -> Classes:
        order = sorted(keys.dropna().unique(), key=float if numeric else str)
        if len(order) > MAX_CLASSES:
            raise InputError(
                f"'{cells.name}' has {len(order):,} classes; the limit is {MAX_CLASSES}"
            )
        index, texts = distinct(cells)
        spellings = pd.Series(texts.to_numpy(object)[index]).groupby(keys, observed=True)
        names = spellings.agg(lambda spelt: spelt.mode()[0]).to_dict()  # the commonest

        def keys_of(given: Sequence[str]) -> list[str]:
            found = read_keys(pd.Series(given, dtype="string"), decimal)
            for word, key in zip(given, found, strict=True):
                if must and key not in names:
                    raise unknown(f"class of '{cells.name}'", word, names.values())
            return [key for key in found if key in names]

        name_of = dict(names)
        for pool in map(keys_of, self.pools):
            name_of |= dict.fromkeys(pool, " or ".join(names[key] for key in pool))
        left_out = keys_of(self.left_out)
        classes = list(dict.fromkeys(name_of[key] for key in order if key not in left_out))
        number = {
            key: LEFT_OUT if key in left_out else classes.index(name_of[key]) for key in order
        }
        numbers = np.array([*(number.get(key, MISSING) for key in keys.cat.categories), MISSING])
        return Classes(numbers[keys.cat.codes], classes)


def with_rules(
    names: Sequence[str], pool: Sequence[str], leave_out: Sequence[str]
) -> tuple[Label, ...]:
    """Each rule is "COLUMN=CLASS,CLASS". With one attribute, the column may be left off."""
    labels = {fold(name): Label(name) for name in names}
    for rule, pooling in [(rule, True) for rule in pool] + [(rule, False) for rule in leave_out]:
        column, _, listed = rule.partition("=")
        if fold(column) not in labels:
            if len(labels) > 1 or (listed and column.isidentifier()):
                raise InputError(f"'{rule}' must start with one of {', '.join(names)}, then '='")
            column, listed = names[0], rule
        label, classes = labels[fold(column)], tuple(next(csv.reader([listed]), []))
        if len(classes) < 1 + pooling:
            raise InputError(
                f"'{rule}' needs {'two classes' if pooling else 'a class'} or more, between commas"
            )
        labels[fold(column)] = (
            replace(label, pools=(*label.pools, classes))
            if pooling
            else replace(label, left_out=(*label.left_out, *classes))
        )
    return tuple(labels.values())

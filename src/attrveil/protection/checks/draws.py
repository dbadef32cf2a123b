"""Rows that are drawn one by one, and that the certificate would not cover."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from attrveil.files.numbers import number_in
from attrveil.files.table import Table
from attrveil.inputs.repeats import find_copies
from attrveil.notices import Notice, notice
from attrveil.protection.batch import Batch

CROWD, TIMES_USUAL = 50, 20  # the rows of an id that is taken for a placeholder
PLAIN_ID = re.compile(r"-?\d+(\.0{0,2}|\.0000+)?|\d{4,}\.000|[0-9a-fA-F]+")


def new_given_values(batch: Batch) -> Iterator[Notice]:
    if rows := (batch.strata < 0).sum():
        yield notice("given_not_certified", rows=rows)


def copied_rows(batch: Batch) -> Iterator[Notice]:
    if not batch.ids and len(batch.x) > 1:
        codes = pd.DataFrame({name: batch.table[name].written.of_row for name in batch.table})
        if copies := find_copies(Table(codes).row_hashes()):
            yield notice("rows_copied", rows=copies.rows - copies.people)


def is_respelt(text: str) -> bool:
    """Whether it is a whole number in another spelling: 7,0 or 17,000 or 17.000 or 1.2E+11."""
    return not PLAIN_ID.fullmatch(text) and any(number_in(text, m).is_integer() for m in ".,")


def respelt_ids(batch: Batch) -> Iterator[Notice]:
    if batch.ids:
        of_row, texts = batch.ids.stripped
        if rows := np.array(list(map(is_respelt, texts.tolist())))[of_row].sum():
            yield notice("ids_respelt", batch.ids.name, rows=rows)


def placeholder_ids(batch: Batch) -> Iterator[Notice]:
    """Ids that stand for far more rows than a person has."""
    if batch.ids and len(batch.x) >= CROWD:
        sizes = pd.Series(batch.people).value_counts().to_numpy()
        usual = np.median(sizes[1:]) if len(sizes) > 1 else 1
        if rows := sizes[sizes >= max(CROWD, TIMES_USUAL * usual)].sum():
            yield notice("placeholder_ids", batch.ids.name, rows=rows)

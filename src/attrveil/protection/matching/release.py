"""The table that `apply` writes for `match`."""

import logging

import numpy as np
import pandas as pd

from attrveil.encoders.matches import Matches
from attrveil.inputs.source import find_column
from attrveil.inputs.values import fold
from attrveil.inputs.wording import listed
from attrveil.protection.matching.batch import Batch, generator_for
from attrveil.protection.saved import SavedProtection
from attrveil.protection.writing import side_by_side

log = logging.getLogger(__name__)


def released_table(
    protection: SavedProtection,
    batch: Batch,
    kept: list[str],
    secret: bytes,
    shuffle: bool,
    typed: bool,
) -> pd.DataFrame:
    """The user's own columns in their order, then the prediction if there is a target.

    Args:
        kept: the columns to write as they are, besides the given ones.
        typed: whether the file that it is for knows numbers and dates from text.
    """
    release, stand_ins, schema = protection.release, protection.stand_ins, protection.schema
    assert isinstance(release, Matches)
    assert stand_ins
    log.info("Matching %s people", f"{len(batch.table):,}")
    order, rng = generator_for(protection, batch, secret)
    chosen = np.empty(len(order), int)
    chosen[order] = release.choose(batch.rows.take(order), rng)

    table = batch.table.reset_index(drop=True)
    own_names = {name: find_column(table, name, repeats_allowed=True) for name in schema.places}
    like = table[list(own_names.values())].set_axis(list(own_names), axis=1)
    cells = stand_ins.cells(schema, release.values, like, typed).rename(columns=own_names)
    constants = {fold(name) for name in stand_ins.constants}
    # A column that is the same for everyone says nothing about anyone.
    unchanged = [n for n in table if fold(n) in constants and table[n].nunique(dropna=False) == 1]
    parts = [cells.iloc[chosen], table[[*kept, *unchanged]], *batch.given.values()]
    columns = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    columns = columns[[name for name in table if name in columns]]
    batch.notes.extend(_left_out(protection, table, columns))

    predictions = pd.DataFrame(
        protection.target.output_columns(release.scores[chosen]), columns.index
    )
    released = side_by_side(columns, predictions)
    return released.iloc[order[rng.permutation(len(order))]] if shuffle else released


def _left_out(protection: SavedProtection, table: pd.DataFrame, written: pd.DataFrame) -> list[str]:
    roles = protection.roles
    expected = {fold(name) for name in (*(label.column for label in roles.labels), *roles.drop)}
    others = [name for name in table if name not in written and fold(name) not in expected]
    if not others:
        return []
    advice = " --keep writes the id." if roles.id and fold(roles.id) in map(fold, others) else ""
    return [f"These columns have no stand-ins, and are not written: {listed(others[:20])}.{advice}"]

"""`apply`: the one path that every release takes."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from attrveil.core.progress import counted
from attrveil.errors import InputError, located
from attrveil.files.column import fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.inputs.drift import tally
from attrveil.inputs.embeddings import Embedder
from attrveil.inputs.schema import CellCounts
from attrveil.notices import Notice, RefusalError, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.stored.saved import ROWS_SUM_MODULUS, SavedProtection

log = logging.getLogger(__name__)


def apply(
    protection: SavedProtection,
    embedder: Embedder,
    source: Source,
    options: ApplyOptions,
    read_key: Callable[[], bytes],
    as_array: bool = False,
) -> Iterator[Table]:
    """The release in chunks. After the last, the source's notices hold all that is to be said."""
    roles, schema, notices = protection.roles, protection.schema, source.notices
    _refuse_options(protection, options)
    protection.refuse_options(options, as_array)
    if as_array and not source.has_vectors:
        raise InputError(f"only embeddings can be written as .npy, and {source.path} is a table")
    key = read_key() if protection.needs_key(options) else None
    source.embed_images, rng = embedder.images, np.random.default_rng(options.seed)
    counts, found, tallies, rows, hashes = CellCounts(), list[Notice](), [], 0, 0
    for table in protection.batches(source):
        with located(source.path):
            table = embedder.with_texts(table, notices)
            x = schema.encode(table, counts, strict=True)
            batch = Batch(
                table, x, options, roles, schema, protection.classes, protection.given_values
            )
            found += [one for check in protection.checks for one in check(batch)]
            released = protection.released(batch, key, rng, notices)
        yield released
        rows += len(table)
        if rows > 1:  # one row can show neither, and a service should not pay for it
            hashes += protection.sum_of(table, x)
            tallies.append(tally(schema, x))
        log.info("%s rows", f"{rows:,}", extra=counted(rows, None))

    notices += [*protection.about_cells(counts), *_added_up(found)]
    if tallies:
        notices += protection.about_drift(np.sum(tallies, axis=0))
    if hashes % ROWS_SUM_MODULUS == protection.rows_sum:
        notices += protection.about_fitted_rows()
    if options.seed is not None and not key:
        notices.append(notice("noise_from_seed"))
    notices += [replace(caveat, inherited=True) for caveat in protection.caveats]


def _refuse_options(protection: SavedProtection, options: ApplyOptions) -> None:
    roles = protection.roles
    if (options.id and not roles.id) or (options.key and not protection.key_digest):
        raise RefusalError("not_keyed")
    taken = [label.column for label in (*roles.labels, *roles.given)] + protection.expected_columns
    if options.id and fold(options.id) in map(fold, taken):
        raise RefusalError("id_has_a_role", options.id)


def _added_up(notices: list[Notice]) -> list[Notice]:
    """Where several chunks have counted rows for one kind of notice, one has their sum."""
    merged: dict[tuple[str, ...], Notice] = {}
    for one in notices:
        if earlier := merged.get(subject := (one.kind, *one.columns)):
            one = replace(one, figures={"rows": one.figures["rows"] + earlier.figures["rows"]})
        merged[subject] = one
    return list(merged.values())

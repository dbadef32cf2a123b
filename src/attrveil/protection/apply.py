"""`apply`: the one path that every release takes."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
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
from attrveil.notices import Gravity, LeakError, Notice, RefusalError, among, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.gate.evidence import Evidence
from attrveil.protection.gate.verdict import CONVINCING, judge
from attrveil.protection.stored.ledger import Ledger, opened
from attrveil.protection.stored.saved import ROWS_SUM_MODULUS, Released, SavedProtection
from attrveil.protection.stored.vault import Vault

log = logging.getLogger(__name__)

# What `protect` found in its own rows. The gate judges the rows at hand.
OF_FITTED_ROWS = "order_leaks", "id_leaks", "kept_columns"


def apply(
    protection: SavedProtection,
    embedder: Embedder,
    source: Source,
    options: ApplyOptions,
    vault: Vault,
    as_array: bool = False,
) -> Iterator[Table]:
    """The release in chunks, none of which may be handed out before the last has come.

    The source's notices then hold all that is to be said.
    """
    _refuse_options(protection, options)
    protection.refuse_options(options, as_array)
    if as_array and not source.has_vectors:
        raise InputError(f"only embeddings can be written as .npy, and {source.path} is a table")
    needs_key = protection.needs_key(options) or options.pseudonyms
    key = vault.key(protection.key_digest) if needs_key else None
    chunks = _committed(protection, embedder, source, options, key, vault)
    if options.shuffle:
        tables, turns = zip(*chunks, strict=True)
        yield Table.stacked(tables).take(np.argsort(np.concatenate(turns), kind="stable"))
    else:
        yield from (chunk.table for chunk in chunks)


def _committed(
    protection: SavedProtection,
    embedder: Embedder,
    source: Source,
    options: ApplyOptions,
    key: bytes | None,
    vault: Vault,
) -> Iterator[Released]:
    """The last chunk comes only when the ledger has them all. A stopped release leaves no trace."""
    transaction: AbstractContextManager[Ledger | None] = nullcontext()
    if protection.needs_ledger and options.seed is None:
        transaction = vault.open_ledger(protection.key_digest)
    elif protection.is_exact:  # a run for a test starts from nothing, and is forgotten
        transaction = opened(None, None)
    with transaction as ledger:
        chunks = _checked(protection, embedder, source, options, key, ledger)
        last = next(chunks)
        for chunk in chunks:
            yield last
            last = chunk
    yield last


def _checked(
    protection: SavedProtection,
    embedder: Embedder,
    source: Source,
    options: ApplyOptions,
    key: bytes | None,
    ledger: Ledger | None,
) -> Iterator[Released]:
    """Each batch's release. After the last, the gate raises an error if the whole would leak."""
    roles, schema, notices = protection.roles, protection.schema, source.notices
    source.embed_images, rng = embedder.images, np.random.default_rng(options.seed)
    counts, found, tallies, hashes, evidence = CellCounts(), list[Notice](), [], 0, Evidence()
    for table in protection.batches(source):
        with located(source.path):
            table = embedder.with_texts(table, notices)
            x = schema.encode(table, counts, strict=True)
            known = roles, schema, protection.classes, protection.given_values
            batch = Batch(table, x, options, key, *known)
            found += [one for check in protection.checks for one in check(batch)]
            released = protection.released(batch, ledger, rng, found)
            evidence.add(
                batch, released.table, [column.take(table.row_numbers) for column in source.index]
            )
        yield released
        if evidence.rows > 1:  # one row can show neither, and a service should not pay for it
            hashes += protection.sum_of(table, x)
            tallies.append(tally(schema, x))
        log.info("%s rows", f"{evidence.rows:,}", extra=counted(evidence.rows, None))

    drifts = protection.drifts(np.sum(tallies, axis=0)) if tallies else []
    are_fitted_rows = hashes % ROWS_SUM_MODULUS == protection.rows_sum
    found = [*_added_up(found), *judge(protection, evidence, options, drifts, are_fitted_rows)]
    leaks = among(found, Gravity.LEAK) if protection.promise is not None else []
    if leaks and not options.allow_leak:
        raise LeakError(leaks)
    notices += [*protection.about_cells(counts), *protection.about_drift(drifts), *found]
    notices += [notice("leak_allowed")] if leaks else []
    if are_fitted_rows:
        notices += protection.about_fitted_rows()
    if options.renew:
        notices.append(notice("renewed"))
    if options.seed is not None and not protection.needs_key(options):
        notices.append(notice("noise_from_seed"))
    is_unchecked = protection.promise is None or "not_checked" in [one.kind for one in found]
    is_attacked = evidence.rows >= CONVINCING and not is_unchecked
    caveats = [c for c in protection.caveats if not (is_attacked and c.kind in OF_FITTED_ROWS)]
    notices += [replace(caveat, inherited=True) for caveat in caveats]


def _refuse_options(protection: SavedProtection, options: ApplyOptions) -> None:
    roles = protection.roles
    if (options.id and not roles.id) or (options.key and not protection.key_digest):
        raise RefusalError("not_keyed")
    if options.pseudonyms and not roles.id:
        raise RefusalError("pseudonyms_need_id")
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

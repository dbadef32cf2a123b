"""`apply`: releasing new rows, a chunk at a time; or, for `match`, as one batch."""

import datetime
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.core.progress import counted
from attrveil.errors import InputError, located
from attrveil.inputs.caveats import inherited
from attrveil.inputs.drift import tally
from attrveil.inputs.given import places_among, read_given
from attrveil.inputs.people import person_keys, placeholder_rows, respelt_ids
from attrveil.inputs.repeats import find_copies
from attrveil.inputs.schema import cell_notes
from attrveil.inputs.source import Source, find_column
from attrveil.inputs.values import fold
from attrveil.protection import secret
from attrveil.protection.paths import table_format
from attrveil.protection.saved import ROWS_SUM_MODULUS, SavedProtection
from attrveil.protection.writing import side_by_side, write_table, write_vectors

log = logging.getLogger(__name__)

# What is said of the rows that were counted under each name.
COUNTED_ROWS = {
    "uncovered": "have a given value that protect never saw. The certificate does not cover them.",
    "copied": "are copies of other rows, more often than chance explains. Each copy gets its own "
    "draw, and several draws for one person reveal more than is certified.",
    "respelt": "have an id that is a number with a separator or an exponent. Such an id gets "
    "another draw than its plain digits do, and two draws reveal more than one. Write ids as plain "
    "digits, unless these people were released with this very spelling before.",
    "placeholder": "share their id with very many others, as if it were a placeholder. They share "
    "one draw too, which voids the certificate for them. Give each person an id of their own.",
}


@dataclass(frozen=True)
class Options:
    keep: Sequence[str]
    id: str | None
    key: bytes | None
    seed: int | None
    shuffle: bool
    ending: str | None  # of the file that is to be written, if any

    @staticmethod
    def of(
        protection: SavedProtection,
        keep: Sequence[str],
        id: str | None,
        read_key: Callable[[], bytes],
        seed: int | None,
        shuffle: bool,
        ending: str | None,
    ) -> "Options":
        """Refuses what the protection does not allow."""
        matching = protection.release.needs_attribute
        protection.refuse_needless(id=bool(id))
        if shuffle and not matching:
            raise InputError("--shuffle is only for a protection that match made")
        id = id or protection.roles.id
        _refuse_unmeasured_columns(protection, keep, id)
        keyed = seed is None if matching else bool(id)
        return Options(keep, id, read_key() if keyed else None, seed, shuffle, ending)


def apply(
    folder: Path,
    source: Source,
    out: Path,
    store: Path,
    keep: Sequence[str],
    id: str | None,
    key: Path | None,
    seed: int | None,
    shuffle: bool,
) -> list[str]:
    """Write the release to `out`, and return what the user should know about it."""
    protection, ending = SavedProtection.load(folder), table_format(out)
    source.model = protection.model_in(folder, store)
    protection.refuse_needless(key=bool(key))
    keeps_columns = protection.stand_ins or (protection.own_units and not protection.targets)
    if ending == "npy" and not keeps_columns:
        raise InputError(".npy is only for a protection by match, or by leace with no target")
    if ending == "npy" and not source.has_vectors:
        raise InputError(f"only embeddings can be written as .npy, and {source.path} is a table")

    def read_key() -> bytes:
        return protection.own_key(secret.key_path(folder, key))

    options = Options.of(protection, keep, id, read_key, seed, shuffle, ending)
    write = write_vectors if ending == "npy" else write_table
    changes = write(released_chunks(protection, source, options), out)
    return [*changes, *source.notes]


def released_chunks(
    protection: SavedProtection, source: Source, options: Options
) -> Iterator[pd.DataFrame]:
    """After the last, the source's notes hold all that the user should know."""
    if protection.release.needs_attribute:
        yield _matched_batch(protection, source, options)
    else:
        yield from _drawn_chunks(protection, source, options)
    if options.seed is not None and not options.key:
        source.notes.append(
            "The noise came from --seed. Whoever knows that can undo the protection."
        )
    source.notes += inherited(protection.caveats)


def _drawn_chunks(
    protection: SavedProtection, source: Source, options: Options
) -> Iterator[pd.DataFrame]:
    schema, rng = protection.schema, np.random.default_rng(options.seed)
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    tallies: list[np.ndarray] = []
    for chunk in source.chunks(protection.expected_columns, schema.decimal):
        decimal = source.decimal or "."
        with located(source.path):
            embedded = source.with_embeddings(chunk, protection.roles.text)
            x = schema.encode(embedded, decimal, strict=True, counts=counts)
            beside = _kept_cells(source, chunk, options) | protection.given_cells(chunk, decimal)
            totals["uncovered"] += _uncovered_rows(protection, chunk, decimal)
            if options.id and options.key:
                ids = chunk[find_column(chunk, options.id)]
                people = person_keys(ids)
                totals["respelt"] += respelt_ids(ids, decimal)
                totals["placeholder"] += placeholder_rows(people)
                z = protection.draw_keyed(x, people, options.key)
            else:
                if copies := find_copies(chunk):
                    totals["copied"] += copies.rows - copies.people
                z = protection.draw(x, rng)
        released = protection.output_table(z, rng)
        yield side_by_side(pd.DataFrame(beside), released) if beside else released
        totals["rows"] += len(chunk)
        if totals["rows"] > 1:  # one row can show neither, and a service should not pay for it
            totals["hashes"] += protection.sum_of(chunk, x)
            tallies.append(tally(schema, x))
        log.info("%s rows", f"{totals['rows']:,}", extra=counted(totals["rows"], None))

    notes = source.notes
    notes += cell_notes(counts)
    if tallies:
        notes += protection.drift_notes(np.sum(tallies, axis=0))
    if totals["hashes"] % ROWS_SUM_MODULUS == protection.rows_sum:
        notes.append(
            "These are the rows that protect was given. It was fitted on half of them, and their "
            "release can leak more than is certified."
        )
    notes += [f"{totals[n]:,} rows {said}" for n, said in COUNTED_ROWS.items() if totals[n]]


def _kept_cells(source: Source, chunk: pd.DataFrame, options: Options) -> dict[str, pd.Series]:
    """Only a workbook can take the cells of a workbook with the type that each of them has."""
    names = [find_column(chunk, name) for name in options.keep]
    if not source.workbook:
        return {name: chunk[name].infer_objects() for name in names}
    cells = pd.DataFrame(
        {name: source.workbook.as_saved(chunk, name) for name in names}, chunk.index
    )
    if options.ending not in ("xlsx", None):
        texts = cells.map(str, na_action="ignore").astype("string")
        # A sheet stores a day as its midnight.
        days = texts.map(lambda text: str(text)[:10])
        cells = texts.mask(cells.map(_is_midnight).astype(bool), days)
    return dict(cells.items())


def _is_midnight(cell: object) -> bool:
    return isinstance(cell, datetime.datetime) and cell.time() == datetime.time.min


def _matched_batch(protection: SavedProtection, source: Source, options: Options) -> pd.DataFrame:
    # These import the solver and SciPy's statistics, which no other protection needs.
    from attrveil.protection.matching.batch import read_batch
    from attrveil.protection.matching.release import released_table
    from attrveil.protection.matching.telling import refuse_telling_id, refuse_telling_order

    schema, roles = protection.schema, protection.roles
    expected = [*protection.expected_columns, *(label.column for label in roles.sensitive)]
    table, counts = source.read(expected, schema.decimal), Counter[str]()
    decimal = source.decimal or "."
    with located(source.path):
        embedded = source.with_embeddings(table, roles.text)
        x = schema.encode(embedded, decimal, strict=True, counts=counts)
        batch = replace(read_batch(protection, table, x, decimal, options.id), table=embedded)
        if not options.shuffle:
            refuse_telling_order(batch, protection)
        kept = [find_column(table, name) for name in options.keep]
        if kept:  # only the id can be
            refuse_telling_id(batch, protection, kept[0])
            batch.notes.append(
                f"'{kept[0]}' is outside the guarantee. Whatever it tells the recipient about a "
                "person, by itself or through other records, is side knowledge."
            )
        secret_key = options.key or str(options.seed).encode()
        typed = options.ending in ("parquet", "xlsx", None) and not source.knows_types
        released = released_table(protection, batch, kept[:1], secret_key, options.shuffle, typed)

    source.notes += [*cell_notes(counts), *protection.drift_notes(tally(schema, x)), *batch.notes]
    if protection.targets and protection.sum_of(table, x) == protection.rows_sum:
        source.notes.append(
            "These are the rows that protect was given. The guarantee holds for them, but their "
            "predictions are better than new people's would be."
        )
    return released


def _uncovered_rows(protection: SavedProtection, chunk: pd.DataFrame, decimal: str) -> int:
    """How many rows have released given cells that no certificate was made for."""
    roles = protection.roles
    if not roles.released_given:
        return 0
    columns = [roles.given.index(label) for label in roles.released_given]
    certified = [tuple(value[index] for index in columns) for value in protection.given_values]
    given = read_given(chunk, roles.released_given, decimal)
    return int((places_among(given.names, certified, decimal)[given.of_row] < 0).sum())


def _refuse_unmeasured_columns(
    protection: SavedProtection, keep: Sequence[str], id: str | None
) -> None:
    """Only a column whose leak `protect` was told to measure may be written, or serve as the id."""
    roles = protection.roles
    labels = [label.column for label in (*roles.labels, *roles.given)]
    if id and fold(id) in map(fold, [*labels, *protection.expected_columns]):
        raise InputError(f"'{id}' is a label or a feature of this encoder, and cannot be its id")
    matching = protection.release.needs_attribute
    declared = {fold(id or "")} if matching else {fold(n) for n in (*roles.keep, roles.id or "")}
    for name in keep:
        if fold(name) not in declared:
            option = "--given, or with --id if it is the id" if matching else "--keep"
            raise InputError(
                f"'{name}' was not declared to protect, so its leak is unknown. Run protect with "
                f"{option}."
            )

"""`apply`: releasing new rows, a chunk at a time; or, for `match`, as one batch."""

import datetime
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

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
from attrveil.protection.saved import ROWS_SUM_MODULUS, Protection, open_for, rows_sum
from attrveil.protection.writing import side_by_side, write_array, write_table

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


def apply(
    folder: Path,
    source: Source,
    out: Path,
    keep: Sequence[str],
    id: str | None,
    key: Path | None,
    seed: int | None,
    shuffle: bool,
) -> list[str]:
    """Write the release to `out`, and return what the user should know about it."""
    protection = open_for(source, folder)
    matching = protection.release.needs_attribute
    if (id and not protection.roles.id) or (key and not protection.key_digest):
        raise InputError("--id and --key need an encoder that protect made with --id")
    if not matching and (shuffle or table_format(out) == "npy"):
        raise InputError("--shuffle and .npy are only for a protection that match made")
    id = id or protection.roles.id
    _refuse_unmeasured_columns(protection, keep, id)
    keyed = seed is None if matching else bool(id)
    secret_key = _key(protection, secret.key_path(folder, key)) if keyed else None
    options = Options(keep, id, secret_key, seed, shuffle)
    notes = (_apply_to_batch if matching else _apply_to_chunks)(protection, source, out, options)
    if seed is not None and not keyed:
        notes.append("The noise came from --seed. Whoever knows that can undo the protection.")
    return [*source.notes, *notes, *inherited(protection.caveats)]


def _apply_to_chunks(
    protection: Protection, source: Source, out: Path, options: Options
) -> list[str]:
    schema, rng = protection.schema, np.random.default_rng(options.seed)
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    tallies: list[np.ndarray] = []

    def released_chunks() -> Iterator[pd.DataFrame]:
        for chunk in source.chunks(list(schema.places), schema.decimal):
            decimal = source.decimal or "."
            with located(source.path):
                x = schema.encode(chunk, decimal, strict=True, counts=counts)
                beside = _kept_cells(source, chunk, options.keep, table_format(out))
                for name, cells in protection.given_cells(chunk, decimal).items():
                    beside[name] = cells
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
            yield side_by_side(beside, protection.output_table(z, rng))
            totals.update(rows=len(chunk), hashes=rows_sum(x))
            tallies.append(tally(schema, x))
            log.info("%s rows", f"{totals['rows']:,}")

    notes = write_table(released_chunks(), out)
    notes += [*cell_notes(counts), *protection.drift_notes(np.sum(tallies, axis=0))]
    if totals["hashes"] % ROWS_SUM_MODULUS == protection.rows_sum:
        notes.append(
            "These are the rows that protect was given. It was fitted on half of them, and their "
            "release can leak more than is certified."
        )
    return notes + [f"{totals[n]:,} rows {said}" for n, said in COUNTED_ROWS.items() if totals[n]]


def _kept_cells(
    source: Source, chunk: pd.DataFrame, keep: Sequence[str], ending: str
) -> pd.DataFrame:
    """Only a workbook can take the cells of a workbook with the type that each of them has."""
    names = list(dict.fromkeys(find_column(chunk, name) for name in keep))
    if not source.workbook:
        return chunk[names]
    cells = pd.DataFrame(
        {name: source.workbook.as_saved(chunk, name) for name in names}, chunk.index
    )
    if ending == "xlsx":
        return cells
    texts = cells.map(str, na_action="ignore").astype("string")
    # A sheet stores a day as its midnight.
    return texts.mask(cells.map(_is_midnight).astype(bool), texts.map(lambda text: str(text)[:10]))


def _is_midnight(cell: object) -> bool:
    return isinstance(cell, datetime.datetime) and cell.time() == datetime.time.min


def _apply_to_batch(
    protection: Protection, source: Source, out: Path, options: Options
) -> list[str]:
    # These import the solver and SciPy's statistics, which no other protection needs.
    from attrveil.protection.matching.batch import read_batch
    from attrveil.protection.matching.release import only_vectors, released_table
    from attrveil.protection.matching.telling import refuse_telling_id, refuse_telling_order

    schema, ending = protection.schema, table_format(out)
    if ending == "npy" and not source.has_vectors:
        raise InputError(f"only embeddings can be written as .npy, and {source.path} is a table")
    expected = [*schema.places, *(label.column for label in protection.roles.sensitive)]
    table, counts = source.read(expected, schema.decimal), Counter[str]()
    decimal = source.decimal or "."
    with located(source.path):
        x = schema.encode(table, decimal, strict=True, counts=counts)
        batch = read_batch(protection, table, x, decimal, options.id)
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
        typed = ending in ("parquet", "xlsx") and not source.knows_types
        released = released_table(protection, batch, kept[:1], secret_key, options.shuffle, typed)

    notes = [*cell_notes(counts), *protection.drift_notes(tally(schema, x)), *batch.notes]
    if ending == "npy":
        vectors, others = only_vectors(released)
        write_array(vectors, out)
        if others:
            notes.append(
                f"An .npy holds only the vectors. Write .parquet to get {', '.join(others)} too."
            )
    else:
        notes += write_table(iter([released]), out)
    if protection.targets and rows_sum(x) == protection.rows_sum:
        notes.append(
            "These are the rows that protect was given. The guarantee holds for them, but their "
            "predictions are better than new people's would be."
        )
    return notes


def _uncovered_rows(protection: Protection, chunk: pd.DataFrame, decimal: str) -> int:
    """How many rows have released given cells that no certificate was made for."""
    roles = protection.roles
    if not roles.released_given:
        return 0
    columns = [roles.given.index(label) for label in roles.released_given]
    certified = [tuple(value[index] for index in columns) for value in protection.given_values]
    given = read_given(chunk, roles.released_given, decimal)
    return int((places_among(given.names, certified, decimal)[given.of_row] < 0).sum())


def _refuse_unmeasured_columns(protection: Protection, keep: Sequence[str], id: str | None) -> None:
    """Only a column whose leak `protect` was told to measure may be written, or serve as the id."""
    roles = protection.roles
    others = [label.column for label in (*roles.labels, *roles.given)] + list(
        protection.schema.places
    )
    if id and fold(id) in map(fold, others):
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


def _key(protection: Protection, path: Path) -> bytes:
    key = secret.read_key(path)
    if secret.key_digest(key) != protection.key_digest:
        raise InputError(
            f"{path} is not this encoder's key. Another key would give everyone a second draw."
        )
    return key

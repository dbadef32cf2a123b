"""`apply`: releasing new rows, a chunk at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.encoders.releases import Codes
from attrveil.errors import InputError
from attrveil.inputs.cohort import cell_note
from attrveil.inputs.grids import unique_names
from attrveil.inputs.people import person_keys
from attrveil.inputs.source import Source, find_column
from attrveil.inputs.values import fold
from attrveil.protection import secret
from attrveil.protection.saved import Protection, open_for, rows_sum
from attrveil.protection.writing import write_table
from attrveil.settings import located

log = logging.getLogger(__name__)


def apply(
    folder: Path,
    source: Source,
    out: Path,
    keep: Sequence[str],
    id: str | None,
    key: Path | None,
    seed: int | None,
) -> list[str]:
    """Returns what the user should know about the rows."""
    protection = open_for(source, folder)
    if (id or key) and not protection.roles.id:
        raise InputError("--id and --key need an encoder that protect made with --id")
    id = id or protection.roles.id
    others = [label.column for label in protection.roles.labels] + list(protection.schema.places)
    if id and fold(id) in map(fold, others):
        raise InputError(f"'{id}' is a label or a feature of this encoder, and cannot be its id")
    declared = {fold(name) for name in (*protection.roles.keep, protection.roles.id or "")}
    if undeclared := [name for name in keep if fold(name) not in declared]:
        raise InputError(
            f"'{undeclared[0]}' was not declared to protect, so its leak is unknown. Run protect "
            "with --keep."
        )
    if (
        out.resolve() in {path.resolve() for path in (source.path, source.labels) if path}
        or out.is_dir()
    ):
        raise InputError(f"--out must name a new file, not {out}")
    secret_key = _key(protection, secret.key_path(folder, key)) if id else None
    counts: Counter[str] = Counter()

    def released() -> Iterator[pd.DataFrame]:
        schema, rng, rows, total = protection.schema, np.random.default_rng(seed), 0, 0
        for chunk in source.chunks([column.name for column in schema.columns], schema.decimal):
            with located(source.path):
                x = schema.encode(chunk, source.decimal or ".", strict=True, counts=counts)
                kept = chunk[[find_column(chunk, name) for name in keep]].reset_index(drop=True)
                if id and secret_key:
                    z = protection.draw_keyed(
                        x, person_keys(chunk[find_column(chunk, id)]), secret_key
                    )
                else:
                    z = protection.draw(x, rng)
            total += rows_sum(x)
            table = pd.concat([kept, release_table(protection, z, rng)], axis=1)
            yield table.set_axis(unique_names(table.columns[::-1])[::-1], axis=1)
            log.info("%s rows", f"{(rows := rows + len(chunk)):,}")
        if total % 2**48 == protection.rows_sum:
            source.notes.append(
                "These are the rows that protect was given. It was fitted on half of them, and "
                "their release can leak more than is certified."
            )

    write_table(released(), out)
    known = (
        ["The noise came from --seed. Whoever knows that can undo the protection."]
        if seed is not None and not id
        else []
    )
    return [*source.notes, *filter(None, [cell_note(counts)]), *known]


def release_table(protection: Protection, z: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    scores = protection.release.predict(z, rng)
    if isinstance(protection.release, Codes):
        table = pd.DataFrame({"code": z})
    else:
        table = pd.DataFrame(z, columns=[f"z_{number}" for number in range(1, z.shape[1] + 1)])
    prediction = pd.DataFrame(
        {"prediction": np.array(protection.targets, object)[scores.argmax(axis=1)]}
    )
    return pd.concat(
        [table, prediction, pd.DataFrame(scores.round(6), columns=protection.score_names)], axis=1
    )


def _key(protection: Protection, path: Path) -> bytes:
    key = secret.read_key(path)
    if secret.key_digest(key) != protection.key_digest:
        raise InputError(
            f"{path} is not this encoder's key. Another key would give everyone a second draw."
        )
    return key

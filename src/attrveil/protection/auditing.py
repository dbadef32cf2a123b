"""`audit`: attacking a table as it stands, or a saved encoder's release of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of
from attrveil.inputs.labels import Classes
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import Source
from attrveil.inputs.values import fold, read_keys
from attrveil.protection.assessing import Figures, as_it_stands, as_released
from attrveil.protection.folders import check_out, summary, write_folder
from attrveil.protection.saved import Protection, open_for, rows_sum
from attrveil.randomness import stream
from attrveil.report import verdicts
from attrveil.settings import located


def audit_data(source: Source, roles: Roles, budget: float | None, seed: int, out: Path) -> Figures:
    check_out(out, "protect's own report")
    table = source.read(roles.names)
    with located(source.path):
        cohort = cohort_of(table, source.decimal or ".", roles, AUDIT_SHARES, seed)
        schema, x, _, unexamined, _ = cohort.features(source.features(table))
    found = as_it_stands(cohort, schema, x, seed)
    result = summary(source, cohort, found, seed, budget) | {"unexamined_columns": unexamined}
    return write_folder(result | verdicts.of_audit(result), out)


def audit_encoder(
    source: Source, folder: Path, roles: Roles, budget: float | None, seed: int, out: Path
) -> Figures:
    """`roles` replaces the attributes, the target and the id that the encoder was fitted with."""
    check_out(out, "protect's own report")
    protection = open_for(source, folder)
    names = [column.name for column in protection.schema.columns]
    table = source.read(names, protection.schema.decimal)
    roles = _completed(roles, protection.roles, table)
    with located(source.path):
        decimal = source.decimal or "."
        if rows_sum(protection.schema.encode(table, decimal)) == protection.rows_sum:
            raise InputError(
                "these are the rows that the encoder was made from. A certificate needs new ones."
            )
        cohort = cohort_of(table, decimal, roles, AUDIT_SHARES, seed, fitted=True)
        cohort = replace(cohort, target=_as_fitted(cohort, protection))
        x = cohort.encode(protection.schema)
    rng = stream(seed, "features")
    features = [protection.encoder.features(part, rng) for part in x]
    found = as_released(cohort, protection.release, features, seed, all_new=True)
    cohort.notes.append(
        "The certificate holds only if none of these people was in the data given to protect."
    )
    result = summary(source, cohort, found, seed, budget) | {"method": protection.method}
    result["absent_classes"] = _absent_classes(cohort, protection)
    return write_folder(result | verdicts.of_encoder(result), out)


def _completed(given: Roles, saved: Roles, table: pd.DataFrame) -> Roles:
    """New rows need not have the target."""
    target = saved.target if saved.target and saved.target.column in table else None
    sensitive = given.sensitive or saved.sensitive
    return Roles(sensitive, given.target or target, given.id or saved.id, keep=saved.keep)


def _absent_classes(cohort: Cohort, protection: Protection) -> dict[str, list[str]]:
    """For each attribute, the classes that the encoder knows and these rows lack."""
    found = {}
    for name, classes in cohort.attributes.items():
        present = set(map(fold, classes.names))
        if absent := [c for c in protection.classes.get(name, ()) if fold(c) not in present]:
            found[name] = absent
    return found


def _as_fitted(cohort: Cohort, protection: Protection) -> Classes:
    """The target's classes, numbered as the encoder has them."""
    if not cohort.roles.target:
        return cohort.target
    known, found = (
        list(read_keys(pd.Series(n, dtype="string"), cohort.decimal))
        for n in (protection.targets, cohort.target.names)
    )
    if strangers := [
        name for name, key in zip(cohort.target.names, found, strict=True) if key not in known
    ]:
        raise InputError(f"the encoder does not know the target's class '{strangers[0]}'")
    return Classes(
        np.array([known.index(key) for key in found])[cohort.target.of_row],
        list(protection.targets),
    )

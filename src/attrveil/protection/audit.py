"""`audit`: attacking a table as it stands, or a saved encoder's release of it."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.core.assessment import Named
from attrveil.engine.assessment import DivergedError
from attrveil.engine.trial import Trial
from attrveil.errors import InputError, located
from attrveil.inputs.caveats import inherited
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of
from attrveil.inputs.drift import tally
from attrveil.inputs.given import places_among
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import Source, find_column
from attrveil.inputs.values import fold, read_keys
from attrveil.protection import caveats, verdicts
from attrveil.protection.audit_verdict import of_audit
from attrveil.protection.examination.examine import Examination
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.folders import Conclusion, outcome_of, write_folder
from attrveil.protection.leaks import released_leaks
from attrveil.protection.paths import OutFolder
from attrveil.protection.saved import Protection, open_for, rows_sum
from attrveil.protection.targets import unprotected_scores

log = logging.getLogger(__name__)


def audit_data(
    source: Source, roles: Roles, budget: float | None, seed: int, out: OutFolder
) -> Conclusion:
    log.info("Reading %s", source.path)
    table = source.read(roles.names)
    with located(source.path):
        cohort = cohort_of(table, source.decimal or ".", roles, AUDIT_SHARES, seed)
        columns = cohort.without_other_roles(source.features(table))
        dropped = [find_column(table, name, repeats_allowed=True) for name in roles.drop]
        ids = [cohort.id] if cohort.id and cohort.id not in dropped else []
        if not columns + ids:
            raise InputError("no column is left to examine")
        scores = None
        if roles.target and (features := cohort.features_of(columns)).schema.columns:
            scores = unprotected_scores(features.data, seed)
    log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
    examination = Examination(cohort, [*columns, *ids, ROW_ORDER], seed)
    leaks = examination.leaks(
        scores, with_exposure=True, with_drops=not source.has_vectors, budget=budget
    )
    outcome = replace(
        outcome_of(source, cohort, leaks, seed, budget),
        unexamined_columns=[*examination.unexamined, *source.unread],
    )
    return write_folder(outcome, of_audit(outcome), out)


def audit_encoder(
    source: Source, folder: Path, roles: Roles, budget: float | None, seed: int, out: OutFolder
) -> Conclusion:
    """`roles` replaces the attributes, the target and the id that the encoder was fitted with."""
    protection = open_for(source, folder)
    schema = protection.schema
    table = source.read(list(schema.places), schema.decimal)
    roles, decimal = _completed(roles, protection.roles, table), source.decimal or "."
    with located(source.path):
        if rows_sum(schema.encode(table, decimal)) == protection.rows_sum:
            raise InputError(
                "these are the rows that the encoder was made from. A certificate needs new ones."
            )
        matching = protection.release.needs_attribute
        if matching:
            _refuse_other_roles(roles, protection.roles)
        cohort = cohort_of(table, decimal, roles, AUDIT_SHARES, seed, True, any_number=matching)
        if cohort.given:
            cohort = replace(cohort, given=_given_as_fitted(cohort.given, protection, decimal))
        if cohort.target:
            cohort = replace(cohort, target=_numbered_as_fitted(cohort.target, protection, decimal))
        trial = Trial(protection.encoder, cohort.encode(schema), seed, cohort.training_people)
        try:
            leaks = released_leaks(cohort, trial, protection.release)
        except DivergedError:
            raise InputError("the encoder's output for these rows is too large to judge") from None
    people = trial.data.train.x[cohort.training_people]
    cohort.notes.extend(protection.drift_notes(tally(schema, people)))
    cohort.caveats.extend(caveats.of_leaks(leaks, cohort.kept))
    saved = [line for line in protection.caveats if line not in cohort.caveats]
    cohort.caveats.extend(inherited(saved))
    if not matching:
        cohort.caveats.append(
            "A certificate from these rows holds only if none of these people was in the data "
            "given to protect."
        )
    outcome = replace(
        outcome_of(source, cohort, leaks, seed, budget),
        of_method=Named({"method": protection.method}),
        fitted_max_advantage=protection.release.budget,
        absent_classes=_absent_classes(cohort, protection),
    )
    return write_folder(outcome, verdicts.of_encoder(outcome), out)


def _completed(named: Roles, saved: Roles, table: pd.DataFrame) -> Roles:
    """The roles that the user named, and otherwise the saved ones. The target may be absent."""
    target = saved.target if saved.target and saved.target.column in table else None
    sensitive = named.sensitive or saved.sensitive
    id = named.id or saved.id
    return Roles(sensitive, named.target or target, id, keep=saved.keep, given=saved.given)


def _refuse_other_roles(roles: Roles, saved: Roles) -> None:
    """A trial would match by the new attribute, which `apply` does not do, and so flatter it."""
    if roles.sensitive != saved.sensitive or (roles.target and not saved.target):
        raise InputError(
            "match hides only the attributes that protect was given, and predicts only its target. "
            "Leave out --sensitive and --target. To look for another attribute, apply the "
            "protection and audit the result."
        )


def _given_as_fitted(given: Combinations, protection: Protection, decimal: str) -> Combinations:
    """The given values, numbered as the encoder has them. New ones come after those."""
    places = places_among(given.names, protection.given_values, decimal)
    new = np.flatnonzero(places < 0)
    places[new] = len(protection.given_values) + np.arange(len(new))
    names = [*protection.given_values, *(given.names[index] for index in new)]
    return given._replace(of_row=places[given.of_row], names=names)


def _absent_classes(cohort: Cohort, protection: Protection) -> dict[str, list[str]]:
    """For each attribute, the classes that the encoder knows and these rows lack."""
    if protection.release.needs_attribute:  # its guarantee needs no rows of a class
        return {}
    found = {}
    for name, classes in cohort.attributes.items():
        present = set(map(fold, classes.names))
        if absent := [c for c in protection.classes.get(name, ()) if fold(c) not in present]:
            found[name] = absent
    return found


def _numbered_as_fitted(target: RowClasses, protection: Protection, decimal: str) -> RowClasses:
    """The target's classes, numbered as the encoder has them."""
    known = list(read_keys(pd.Series(protection.targets, dtype="string"), decimal))
    found = read_keys(pd.Series(target.names, dtype="string"), decimal)
    for name, key in zip(target.names, found, strict=True):
        if key not in known:
            raise InputError(f"the encoder does not know the target's class '{name}'")
    numbers = np.array([known.index(key) for key in found])
    return RowClasses(numbers[target.of_row], list(protection.targets))

"""`audit`: attacking a table as it stands, or a saved encoder's release of it."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from attrveil.core.assessment import Named
from attrveil.engine.assessment import DivergedError
from attrveil.engine.fitted import FittedEncoder
from attrveil.errors import InputError, located
from attrveil.inputs.caveats import inherited
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of, has_number_target
from attrveil.inputs.drift import tally
from attrveil.inputs.given import class_places, places_among
from attrveil.inputs.labels import Combinations
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import Source, find_column
from attrveil.inputs.values import fold
from attrveil.protection import caveats, verdicts
from attrveil.protection.audit_verdict import of_audit
from attrveil.protection.examination.examine import Examination
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.findings import Findings, outcome_of
from attrveil.protection.leaks import released_leaks
from attrveil.protection.saved import SavedProtection
from attrveil.protection.targets import unprotected_scores

log = logging.getLogger(__name__)


def audit_data(source: Source, roles: Roles, budget: float | None, seed: int) -> Findings:
    log.info("Reading %s", source.path)
    table = source.read(roles.names)
    with located(source.path):
        decimal = source.decimal or "."
        is_number = has_number_target(table, decimal, roles)
        cohort = cohort_of(table, decimal, roles, AUDIT_SHARES, seed, number_target=is_number)
        columns = cohort.without_other_roles(source.features(table))
        dropped = [find_column(table, name, repeats_allowed=True) for name in roles.drop]
        ids = [cohort.id] if cohort.id and cohort.id not in dropped else []
        if not columns + ids:
            raise InputError("no column is left to examine")
        cohort, scores = cohort.with_columns_of(source.with_embeddings(table, roles.text)), None
        if roles.target and (features := cohort.features_of(columns)).schema.columns:
            scores = unprotected_scores(features.data, seed)
    log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
    order, aside = ([ROW_ORDER], []) if source.shows_order else ([], [ROW_ORDER])
    examination = Examination(cohort, [*columns, *ids, *order], seed, aside)
    with_drops = not source.has_vectors
    leaks = examination.leaks(scores, with_exposure=True, with_drops=with_drops, budget=budget)
    cohort.caveats.extend(line for leak in leaks for line in caveats.of_id_and_order(leak))
    cohort.caveats.extend(caveats.of_combination(roles))
    outcome = replace(
        outcome_of(source, cohort, leaks, seed, budget),
        unexamined_columns=[*examination.unexamined, *source.unread],
    )
    return Findings(outcome, of_audit(outcome, roles))


def audit_encoder(
    source: Source, protection: SavedProtection, roles: Roles, budget: float | None, seed: int
) -> Findings:
    """`roles` replaces the attributes, the target and the id that the encoder was fitted with."""
    schema = protection.schema
    if roles.text:
        raise InputError("the encoder knows which columns are text. Leave out --text.")
    table = source.read(protection.expected_columns, schema.decimal)
    roles, decimal = _completed(roles, protection.roles, table), source.decimal or "."
    with located(source.path):
        embedded = source.with_embeddings(table, roles.text)
        if protection.sum_of(table, schema.encode(embedded, decimal)) == protection.rows_sum:
            raise InputError(
                "these are the rows that the encoder was made from. A certificate needs new ones."
            )
        matching = protection.release.needs_attribute
        if matching:
            _refuse_other_roles(roles, protection.roles)
        if roles.target and not protection.targets:
            raise InputError("this encoder predicts nothing. Leave out --target.")
        is_number = bool(roles.target and protection.target_ends)
        cohort = cohort_of(table, decimal, roles, AUDIT_SHARES, seed, True, matching, is_number)
        cohort = cohort.with_columns_of(embedded)
        if cohort.given:
            cohort = replace(cohort, given=_given_as_fitted(cohort.given, protection, decimal))
        if roles.target:
            y = cohort.y if is_number else _class_numbers(cohort, protection)[cohort.y]
            cohort = replace(cohort, target=protection.target, y=y)
        fitted = FittedEncoder(
            protection.encoder, cohort.encode(schema), seed, cohort.training_people
        )
        try:
            leaks = released_leaks(cohort, fitted, protection.release)
        except DivergedError:
            raise InputError("the encoder's output for these rows is too large to judge") from None
    people = fitted.data.train.x[cohort.training_people]
    cohort.notes.extend(protection.drift_notes(tally(schema, people)))
    cohort.caveats.extend(caveats.of_leaks(leaks, cohort.kept))
    saved = [line for line in protection.caveats if line not in cohort.caveats]
    cohort.caveats.extend(inherited(saved))
    if not matching:
        cohort.caveats.extend(line for line in caveats.of_combination(roles) if line not in saved)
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
    return Findings(outcome, verdicts.of_encoder(outcome))


def _completed(named: Roles, saved: Roles, table: pd.DataFrame) -> Roles:
    """The roles that the user named, and otherwise the saved ones. The target may be absent."""
    target = saved.target if saved.target and saved.target.column in table else None
    return replace(
        saved,
        sensitive=named.sensitive or saved.sensitive,
        combined=named.combined or (saved.combined and not named.sensitive),
        target=named.target or target,
        id=named.id or saved.id,
        drop=(),
        learn_from=(),
    )


def _refuse_other_roles(roles: Roles, saved: Roles) -> None:
    """A fitted would match by the new attribute, which `apply` does not do, and so flatter it."""
    if roles.sensitive != saved.sensitive:
        raise InputError(
            "match hides only the attributes that protect was given. Leave out --sensitive. To "
            "look for another attribute, apply the protection and audit the result."
        )


def _given_as_fitted(
    given: Combinations, protection: SavedProtection, decimal: str
) -> Combinations:
    """The given values, numbered as the encoder has them. New ones come after those."""
    places = places_among(given.names, protection.given_values, decimal)
    new = np.flatnonzero(places < 0)
    places[new] = len(protection.given_values) + np.arange(len(new))
    names = [*protection.given_values, *(given.names[index] for index in new)]
    return given._replace(of_row=places[given.of_row], names=names)


def _absent_classes(cohort: Cohort, protection: SavedProtection) -> dict[str, list[str]]:
    """For each attribute, the classes that the encoder knows and these rows lack."""
    if protection.release.needs_attribute:  # its guarantee needs no rows of a class
        return {}
    found, known = {}, {fold(name): own for name, own in protection.classes.items()}
    for name, classes in cohort.attributes.items():
        present = set(map(fold, classes.names))
        if absent := [c for c in known.get(fold(name), ()) if fold(c) not in present]:
            found[name] = absent
    return found


def _class_numbers(cohort: Cohort, protection: SavedProtection) -> np.ndarray:
    """The encoder's number for each class of the cohort's target."""
    names, decimal = cohort.target.names, cohort.decimal
    numbers = class_places(names, protection.targets, decimal)
    if (numbers < 0).any():
        problem = "the encoder does not know the target's class"
        raise InputError(f"{problem} '{names[numbers.argmin()]}'", f"{problem} of some rows")
    return numbers

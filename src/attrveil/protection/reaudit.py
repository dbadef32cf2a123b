"""`audit --encoder`: attacking and certifying a saved protection's release of new rows."""

from dataclasses import replace

import numpy as np

from attrveil.core.assessment import Named
from attrveil.core.target import NO_TARGET
from attrveil.engine.assessment import DivergedError
from attrveil.errors import InputError, located
from attrveil.files.column import fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.findings.release_verdict import of_encoder
from attrveil.findings.report import Report, outcome_of
from attrveil.inputs.cohort import RARE_CLASS, Cohort
from attrveil.inputs.drift import tally
from attrveil.inputs.embeddings import Embedder
from attrveil.inputs.given import class_places, places_among
from attrveil.inputs.roles import Roles
from attrveil.notices import RefusalError, notice
from attrveil.options import AuditOptions
from attrveil.protection.fitting.leaks import released_leaks
from attrveil.protection.stored.saved import SavedProtection


def reaudit(
    protection: SavedProtection, embedder: Embedder, source: Source, options: AuditOptions
) -> Report:
    schema, seed, source.embed_images = protection.schema, options.seed, embedder.images
    table = source.read(protection.expected_columns, schema.notation)
    roles = _completed_roles(options, protection, table)
    with located(source.path):
        embedded = embedder.with_texts(table, source.notices)
        if protection.sum_of(table, schema.encode(embedded)) == protection.rows_sum:
            raise RefusalError("not_new_rows")
        cohort = protection.cohort_to_audit(table, roles, seed).with_columns_of(embedded)
        cohort = _numbered_as_fitted(cohort, protection)
        cohort = replace(
            cohort,
            attributes=replace(cohort, given=None, target=NO_TARGET)
            .without_rare_names()
            .attributes,
        )
        fitted = protection.fitted_to(cohort, seed)
        try:
            leaks = released_leaks(cohort, fitted, protection.release)
        except DivergedError:
            raise InputError("the encoder's output for these rows is too large to judge") from None
    people = fitted.data.train.x[cohort.training_people]
    outcome = outcome_of(source, cohort, leaks, seed, options.max_advantage)
    saved = [
        replace(one, inherited=True) for one in protection.caveats if one not in outcome.notices
    ]
    outcome.notices.extend(
        [*protection.about_drift(protection.drifts(tally(schema, people))), *saved]
    )
    is_sampled = not outcome.worst.assessment.bounds.guarantee  # a proof needs no particular rows
    if is_sampled:
        outcome.notices.append(notice("needs_new_people"))
    outcome = replace(
        outcome,
        of_method=Named({"method": protection.method}),
        fitted_max_advantage=protection.release.budget,
        absent_classes=_absent_classes(cohort, protection) if is_sampled else {},
    )
    return Report.of(outcome, of_encoder(outcome))


def _completed_roles(options: AuditOptions, protection: SavedProtection, table: Table) -> Roles:
    """The roles that the user named, and otherwise the saved ones. The target may be absent."""
    saved = protection.roles
    if not options.sensitive and (options.pool or options.leave_out):
        raise RefusalError("no_sensitive")
    if set(map(fold, options.text)) - set(map(fold, saved.text)):
        raise RefusalError("encoder_knows_text")
    if options.target and not protection.targets:
        raise RefusalError("encoder_has_no_target")
    named = options.roles
    target = saved.target if saved.target and saved.target.column in table else None
    return replace(
        saved,
        sensitive=named.sensitive or saved.sensitive,
        combined=named.combined or (saved.combined and not named.sensitive),
        target=named.target or target,
        id=named.id or saved.id,
        drop=(),
        learn_from=(),
        categorical=(),
    )


def _numbered_as_fitted(cohort: Cohort, protection: SavedProtection) -> Cohort:
    """With the encoder's numbers for the target's classes, and for the given values it knows."""
    if given := cohort.given:
        places = places_among(given.names, protection.given_values, cohort.table)
        new = np.flatnonzero(places < 0)
        places[new] = len(protection.given_values) + np.arange(len(new))
        names = [*protection.given_values, *(given.names[index] for index in new)]
        cohort = replace(cohort, given=given._replace(of_row=places[given.of_row], names=names))
    if cohort.target.classes:
        numbers = class_places(cohort.target.names, protection.targets, cohort.table)
        if rare := [n for n, name in enumerate(protection.targets) if name.startswith(RARE_CLASS)]:
            numbers[numbers < 0] = rare[0]  # their names were not saved
        if (numbers < 0).any():
            raise RefusalError("new_target_class", cell=cohort.target.names[numbers.argmin()])
        cohort = replace(cohort, y=numbers[cohort.y])
    return replace(cohort, target=protection.target) if cohort.roles.target else cohort


def _absent_classes(cohort: Cohort, protection: SavedProtection) -> dict[str, list[str]]:
    """For each attribute, the classes that the encoder knows and these rows lack."""
    found, known = {}, {fold(name): own for name, own in protection.classes.items()}
    for name, classes in cohort.attributes.items():
        present = set(map(fold, classes.names))
        named = [one for one in known.get(fold(name), ()) if not one.startswith(RARE_CLASS)]
        if absent := [one for one in named if fold(one) not in present]:
            found[name] = absent
    return found

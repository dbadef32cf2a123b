"""`protect`: fitting an encoder, with an audit before and after."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from attrveil.core.assessment import Named
from attrveil.core.target import Number
from attrveil.engine.assessment import DivergedError
from attrveil.errors import InputError, located
from attrveil.evaluation.measures import number_errors, utility
from attrveil.evaluation.neighbours import neighbours_kept
from attrveil.inputs.cohort import FIT_SHARES, Cohort, Features, cohort_of, has_number_target
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import ImageModel, Source
from attrveil.methods.budgeted import release_name
from attrveil.protection import caveats, secret, verdicts
from attrveil.protection.examination.examine import Examination
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.findings import Findings, outcome_of
from attrveil.protection.fitting import Fit, failed_fit, fit_request, profile_of, refuse_unsuitable
from attrveil.protection.folders import write_folder
from attrveil.protection.leaks import released_leaks
from attrveil.protection.matching import preparing
from attrveil.protection.matching.measuring import with_match_measures
from attrveil.protection.outcome import BudgetCost, Leak
from attrveil.protection.paths import OutFolder
from attrveil.protection.request import Request
from attrveil.protection.saved import SavedProtection
from attrveil.protection.support import check_support
from attrveil.protection.targets import target_notes, unprotected_scores

log = logging.getLogger(__name__)


def protect(
    source: Source, roles: Roles, request: Request, seed: int, out: OutFolder, key: Path | None
) -> tuple[Findings, bool]:
    """Write the report, and the protection if it is of use. Also returns whether it wrote any."""
    key = secret.key_path(out.path, key) if roles.id or request.needs_attribute else None
    if key and key.exists():
        secret.read_key(key)  # a bad one should stop the command before the long part
    findings, protection = fit_protection(source, roles, request, seed)
    if findings.verdict.met is False and out.had_encoder:  # that stays, with its own report
        return findings, False
    if not findings.verdict.useful:
        write_folder(findings.report(), out)
        return findings, True
    if key:
        protection = replace(protection, key_digest=secret.key_digest(secret.obtain_key(key)))
    write_folder(findings.report(), out, protection, source.model.folder if source.model else None)
    return findings, True


def fit_protection(
    source: Source, roles: Roles, request: Request, seed: int
) -> tuple[Findings, SavedProtection]:
    matching = request.needs_attribute
    log.info("Reading %s", source.path)
    table, decimal = source.read(roles.names), source.decimal or "."
    with located(source.path), tempfile.TemporaryDirectory() as checkpoints:
        columns = source.features(table)
        if matching:
            cohort = preparing.match_cohort(table, decimal, roles, seed)
            columns = preparing.columns_to_match(columns, cohort)
        else:
            is_number = _takes_as_number(table, decimal, roles, request)
            cohort = cohort_of(table, decimal, roles, FIT_SHARES, seed, number_target=is_number)
        check_support(cohort, request.budget)
        _refuse_kept_attribute(cohort)
        table = source.with_embeddings(table, roles.text)
        cohort = cohort.with_columns_of(table)
        features = cohort.features(columns, dates=matching)
        data = features.data
        log.info("%d usable rows; %d sensitive groups", len(cohort.table), data.attribute.classes)
        refuse_unsuitable(data, request)
        if matching:
            request = preparing.request_for(request, source, features.schema)
        before = _leaks_before(cohort, columns, features, matching, seed)
        log.info("Fitting %s", request.method)
        fit = fit_request(data, request, seed, Path(checkpoints))
        log.info("Attacking and certifying the release")
        leaks = _leaks_after(cohort, fit, request, before)

    cohort.caveats.extend(caveats.of_leaks(leaks, cohort.kept))
    if not matching:
        cohort.caveats.extend(caveats.of_combination(roles))
    outcome = replace(
        outcome_of(source, cohort, leaks, seed, request.budget),
        of_method=_method_names(request),
        budgets=[_cost(fit, budget) for budget in fit.by_budget],
    )
    outcome = replace(outcome, use_kept=_use_kept(outcome.worst))
    protection = SavedProtection(
        schema=features.schema,
        roles=cohort.roles,
        method=request.method,
        encoder=fit.encoder,
        targets=data.target.names,
        classes={name: tuple(classes.names) for name, classes in cohort.attributes.items()},
        image_size=source.model.size if isinstance(source.model, ImageModel) else None,
        given_values=tuple(cohort.given.names) if cohort.given else (),
        caveats=tuple(cohort.caveats),
        profile=profile_of(cohort, features),
        target_ends=data.target.ends if isinstance(data.target, Number) else (),
        own_units=request.kind.edits_features and not fit.release.certifiable,
    )
    x = features.schema.encode(table, decimal)
    protection = replace(protection, rows_sum=protection.sum_of(table, x))
    if protection.own_units:
        true, released = data.test.x, fit.fitted.draw(fit.release)[0].test.x
        kept = neighbours_kept(*map(protection.in_own_units, (true, released)))
        outcome = replace(outcome, neighbours_kept=kept)
    if matching:
        outcome = with_match_measures(outcome, cohort, features, fit)
        protection = replace(protection, stand_ins=preparing.stand_ins_of(cohort, features, fit))
    verdict = verdicts.of_protection(outcome)
    status = outcome.status if verdict.useful else "collapsed"
    return Findings(replace(outcome, status=status), verdict), protection


def _takes_as_number(table: pd.DataFrame, decimal: str, roles: Roles, request: Request) -> bool:
    is_number = has_number_target(table, decimal, roles)
    if roles.target and is_number and not request.kind.takes_number:
        name = roles.target.name
        raise InputError(
            f"'{name}' is a number, which only channel and match predict. For {request.method}, "
            f"cut it into classes, as in '{name}>50', with the quotes."
        )
    return is_number


def _use_kept(leak: Leak) -> float | None:
    """The share of the unprotected model's lead over chance that the release's prediction has."""
    full = leak.before.assessment.skill if leak.before else 0
    return leak.assessment.skill / full if full >= verdicts.LEAST_SKILL else None


def _refuse_kept_attribute(cohort: Cohort) -> None:
    sensitive = {label.column_in(cohort.table) for label in cohort.roles.sensitive}
    if hidden := set(cohort.kept) & sensitive:
        raise InputError(f"'{hidden.pop()}' is sensitive, and so cannot be kept")


def _leaks_before(
    cohort: Cohort, columns: list[str], features: Features, matching: bool, seed: int
) -> list[Leak]:
    """The id and the rows' order are attacked too, as `apply` may pass them on.

    Not so for match, whose `apply` tests them on each batch.
    """
    log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
    cohort.notes.extend(target_notes(features))
    aside = [] if matching else [name for name in (cohort.id, ROW_ORDER) if name]
    examination = Examination(cohort, cohort.without_other_roles(columns), seed, aside)
    return examination.leaks(unprotected_scores(features.data, seed))


def _leaks_after(cohort: Cohort, fit: Fit, request: Request, before: list[Leak]) -> list[Leak]:
    try:
        after = released_leaks(cohort, fit.fitted, fit.release)
    except DivergedError:
        raise failed_fit(request, "diverged") from None
    return [replace(new, before=old) for new, old in zip(after, before, strict=True)]


def _method_names(request: Request) -> Named:
    """The columns by which results.csv would name this release."""
    release = "quantised" if request.codes else "plain"
    if request.budget:
        release = release_name(request.budget)
    if chosen := request.chosen_release:
        release = chosen if release == "plain" else f"{chosen}-{release}"
    return Named(
        {
            "method": request.method,
            "setting": " ".join(f"{name}={value}" for name, value in request.settings.items()),
            "lambda": request.settings.get("lambda"),
            "release": "matched" if request.needs_attribute else release,
        }
    )


def _cost(fit: Fit, budget: float) -> BudgetCost:
    release = fit.by_budget[budget]
    _, scores = fit.fitted.draw(release)
    mixing = fit.fitted.certify(release)[0].mixing
    if isinstance(scores.target, Number):
        errors = number_errors(scores)
        return BudgetCost(
            budget, mixing, None, None, errors.task_error, errors.task_rank_correlation
        )
    kept = utility(scores)
    return BudgetCost(budget, mixing, kept.task_accuracy, kept.task_auc)

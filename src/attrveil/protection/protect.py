"""`protect`: fitting an encoder, with an audit before and after."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from attrveil.core.assessment import Named
from attrveil.engine.assessment import DivergedError
from attrveil.errors import InputError, located
from attrveil.evaluation.measures import utility
from attrveil.inputs.cohort import FIT_SHARES, Cohort, Features, cohort_of
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import Source
from attrveil.methods.budgeted import release_name
from attrveil.protection import caveats, secret, verdicts
from attrveil.protection.examination.examine import Examination
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.fitting import Fit, failed_fit, fit_request, profile_of, refuse_unsuitable
from attrveil.protection.folders import Conclusion, outcome_of, write_folder
from attrveil.protection.leaks import released_leaks
from attrveil.protection.matching import preparing
from attrveil.protection.matching.measuring import with_match_measures
from attrveil.protection.outcome import BudgetCost, Leak, Outcome
from attrveil.protection.paths import OutFolder
from attrveil.protection.request import Request
from attrveil.protection.saved import Protection, rows_sum
from attrveil.protection.support import check_support
from attrveil.protection.targets import target_notes, unprotected_scores

log = logging.getLogger(__name__)


def protect(
    source: Source, roles: Roles, request: Request, seed: int, out: OutFolder, key: Path | None
) -> Conclusion:
    matching = request.needs_attribute
    key = secret.key_path(out.path, key) if roles.id or matching else None
    if key and key.exists():
        secret.read_key(key)  # a bad one should stop the command before the long part
    log.info("Reading %s", source.path)
    table, decimal = source.read(roles.names), source.decimal or "."
    with located(source.path), tempfile.TemporaryDirectory() as checkpoints:
        columns = source.features(table)
        if matching:
            cohort = preparing.match_cohort(table, decimal, roles, seed)
            columns = preparing.columns_to_match(columns, cohort)
        else:
            cohort = cohort_of(table, decimal, roles, FIT_SHARES, seed)
        check_support(cohort, request.budget)
        _refuse_kept_attribute(cohort)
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
        cohort.caveats.extend(caveats.of_combination(list(cohort.attributes)))
    outcome = replace(
        outcome_of(source, cohort, leaks, seed, request.budget),
        of_method=_method_names(request),
        budgets=[_cost(fit, budget) for budget in fit.by_budget],
    )
    protection = Protection(
        schema=features.schema,
        roles=roles,
        method=request.method,
        encoder=fit.encoder,
        targets=data.target.names,
        rows_sum=rows_sum(features.schema.encode(table, decimal)),
        classes={name: tuple(classes.names) for name, classes in cohort.attributes.items()},
        image_size=source.model.size if source.model else None,
        given_values=tuple(cohort.given.names) if cohort.given else (),
        caveats=tuple(cohort.caveats),
        profile=profile_of(cohort, features),
    )
    if matching:
        outcome = with_match_measures(outcome, cohort, features, fit)
        protection = replace(protection, stand_ins=preparing.stand_ins_of(cohort, features, fit))
    return _save(outcome, protection, out, key, source)


def _save(
    outcome: Outcome, protection: Protection, out: OutFolder, key: Path | None, source: Source
) -> Conclusion:
    """Write the report, and the protection too if it is of use."""
    verdict = verdicts.of_protection(outcome)
    if not verdict.met and out.had_encoder:  # the earlier encoder stays, with its own report
        return Conclusion(outcome.notes, verdict, page=None)
    if not verdict.useful:
        return write_folder(replace(outcome, status="collapsed"), verdict, out)
    if key:
        protection = replace(protection, key_digest=secret.key_digest(secret.obtain_key(key)))
    return write_folder(
        outcome, verdict, out, protection, source.model.folder if source.model else None
    )


def _refuse_kept_attribute(cohort: Cohort) -> None:
    sensitive = {label.column_in(cohort.table) for label in cohort.roles.sensitive}
    if hidden := set(cohort.kept) & sensitive:
        raise InputError(f"'{hidden.pop()}' is sensitive, and so cannot be kept")


def _leaks_before(
    cohort: Cohort, columns: list[str], features: Features, matching: bool, seed: int
) -> list[Leak]:
    """`apply` may hand out the id and keeps the order. For match, it tests those by itself."""
    log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
    cohort.notes.extend(target_notes(features))
    aside = [] if matching else [name for name in (cohort.id, ROW_ORDER) if name]
    examination = Examination(cohort, cohort.without_other_roles(columns), seed, aside)
    return examination.leaks(unprotected_scores(features.data, seed))


def _leaks_after(cohort: Cohort, fit: Fit, request: Request, before: list[Leak]) -> list[Leak]:
    try:
        after = released_leaks(cohort, fit.trial, fit.release)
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
    _, scores = fit.trial.draw(release)
    kept, mixing = utility(scores), fit.trial.certify(release)[0].mixing
    return BudgetCost(budget, mixing, kept.task_accuracy, kept.task_auc)

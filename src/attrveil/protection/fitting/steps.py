"""The steps of `protect`. A method that needs other ones overrides them."""

import hashlib
import logging
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.auditing.examination import Examination
from attrveil.auditing.targets import target_notices, unprotected_scores
from attrveil.core.assessment import Named
from attrveil.core.target import Number
from attrveil.engine.assessment import DivergedError
from attrveil.errors import located
from attrveil.evaluation.measures import neighbours_kept, number_errors, utility
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.findings.outcome import ROW_ORDER, BudgetCost, Leak, Outcome
from attrveil.findings.release_verdict import LEAST_SKILL, of_protection
from attrveil.findings.report import Report, outcome_of
from attrveil.inputs.cohort import FIT_SHARES, Cohort, Features, cohort_of
from attrveil.inputs.digests import cell_digests, coincidence
from attrveil.inputs.embeddings import Embedder
from attrveil.notices import CAVEATS, RefusalError, among
from attrveil.options import ProtectOptions
from attrveil.protection.fitting.leaks import released_leaks
from attrveil.protection.fitting.method import ChosenFit, failed_fit, fit_method, fitted_fields
from attrveil.protection.fitting.support import check_support
from attrveil.protection.rowwise import RowwiseProtection
from attrveil.protection.stored.saved import SavedProtection

log = logging.getLogger(__name__)

MOST_COMPARED = 50_000  # people, to learn how often two have equal rows


@dataclass
class Fitting:
    source: Source
    embedder: Embedder
    options: ProtectOptions
    pools: dict[str, np.ndarray] | None = None  # with which a fit of `match` starts its ledger

    def run(self) -> tuple[Report, SavedProtection]:
        source, options, seed = self.source, self.options, self.options.seed
        log.info("Reading %s", source.path)
        table = source.read(options.roles.names)
        with located(source.path), tempfile.TemporaryDirectory() as checkpoints:
            cohort = self.cohort(table).without_rare_names()
            columns = self.columns(cohort, cohort.without_other_roles(source.features(table)))
            table = self.embedder.with_texts(table, source.notices)
            cohort = cohort.with_columns_of(table)
            features = self.features(cohort, columns)
            groups = features.data.attribute.classes
            log.info("%d usable rows; %d sensitive groups", len(cohort.table), groups)
            log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
            cohort.notices.extend(target_notices(features))
            examination = Examination(cohort, columns, seed, self.tested_aside(cohort))
            before = examination.leaks(unprotected_scores(features.data, seed))
            log.info("Fitting %s", options.method_name)
            fit = self.fit(cohort, features, Path(checkpoints))
            log.info("Attacking and certifying the release")
            try:
                after = released_leaks(cohort, fit.fitted, fit.release)
            except DivergedError:
                raise failed_fit(options, "diverged") from None

        leaks = [replace(new, before=old) for new, old in zip(after, before, strict=True)]
        outcome = outcome_of(source, cohort, leaks, seed, options.budget)
        costs = [_cost(fit, budget) for budget in fit.by_budget]
        outcome = replace(
            outcome, of_method=self._names(fit), budgets=costs, use_kept=_use_kept(outcome.worst)
        )
        fields = fitted_fields(cohort, features, fit, self.options)
        bounds = [leak.budgeted_advantage for leak in leaks]
        fields["certified_advantage"] = (
            None if None in bounds else max(filter(None, bounds), default=0)
        )
        fields["image_size"] = self.embedder.image_size
        fields["caveats"] = tuple(among(outcome.notices, *CAVEATS))
        outcome, protection = self.finished(outcome, fields, cohort, features, fit)
        rows_sum = protection.sum_of(table, features.schema.encode(table))
        verdict = of_protection(outcome)
        if not verdict.useful:
            outcome = replace(outcome, status="over budget" if verdict.over_budget else "collapsed")
        about = [rows_sum, outcome.version, options.model_dump_json(exclude={"key", "labels"})]
        people = cohort.table.take(cohort.splits[2][:MOST_COMPARED])
        protection = replace(
            protection,
            rows_sum=rows_sum,
            serial=hashlib.sha256(str(about).encode()).hexdigest()[:16],
            coincidence=coincidence(cell_digests(people, features.schema, cohort.roles)),
        )
        return Report.of(outcome, verdict), protection

    @property
    def needs_key(self) -> bool:
        return bool(self.options.id)

    def cohort(self, table: Table) -> Cohort:
        options, is_number = self.options, self.options.roles.has_number_target(table)
        if is_number and not options.kind.takes_number:
            raise RefusalError(
                "number_needs_a_cut", str(options.target), method=options.method_name
            )
        cohort = cohort_of(table, options.roles, FIT_SHARES, options.seed, is_number)
        check_support(cohort, options)
        return cohort

    def columns(self, cohort: Cohort, candidates: list[str]) -> list[str]:
        """Those of the columns with no other role that the method is offered."""
        return candidates

    def features(self, cohort: Cohort, columns: list[str]) -> Features:
        return cohort.features(columns)

    def tested_aside(self, cohort: Cohort) -> list[str]:
        """The id and the rows' order are attacked too, as `apply` may pass them on."""
        return [name for name in (cohort.id, ROW_ORDER) if name]

    def fit(self, cohort: Cohort, features: Features, checkpoints: Path) -> ChosenFit:
        return fit_method(features.data, self.options, checkpoints)

    def finished(
        self,
        outcome: Outcome,
        fields: dict[str, Any],
        cohort: Cohort,
        features: Features,
        fit: ChosenFit,
    ) -> tuple[Outcome, SavedProtection]:
        """Add what only this kind measures, and make the protection that has these `fields`."""
        protection = RowwiseProtection(**fields)
        if protection.own_units:
            true, released = features.data.test.x, fit.fitted.draw(fit.release)[0].test.x
            kept = neighbours_kept(*map(protection.in_own_units, (true, released)))
            outcome = replace(outcome, neighbours_kept=kept)
        return outcome, protection

    def _names(self, fit: ChosenFit) -> Named:
        """The columns by which results.csv would name this release."""
        settings = self.options.set
        setting = " ".join(f"{name}={value}" for name, value in settings.items())
        names = {"method": self.options.method_name, "setting": setting}
        return Named(names | {"lambda": settings.get("lambda"), "release": fit.name})


def _use_kept(leak: Leak) -> float | None:
    """The share of the unprotected model's lead over chance that the release's prediction has."""
    full = leak.before.assessment.skill if leak.before else 0
    return leak.assessment.skill / full if full >= LEAST_SKILL else None


def _cost(fit: ChosenFit, budget: float) -> BudgetCost:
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

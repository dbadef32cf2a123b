"""`audit`: attacking a table as it stands."""

import logging
from dataclasses import replace
from pathlib import Path

from attrveil.auditing.examination import Examination
from attrveil.auditing.exposure import FEWEST_SEEN
from attrveil.auditing.protocols import MOST_ATTACKED_ROWS
from attrveil.auditing.targets import unprotected_scores
from attrveil.errors import InputError, located
from attrveil.files.source import Source
from attrveil.findings.audit_verdict import of_audit
from attrveil.findings.outcome import ROW_ORDER
from attrveil.findings.report import Report, outcome_of
from attrveil.inputs.cohort import AUDIT_SHARES, cohort_of
from attrveil.inputs.embeddings import obtain_embedder
from attrveil.notices import RefusalError
from attrveil.options import AuditOptions

log = logging.getLogger(__name__)


def audit(source: Source, options: AuditOptions, store: Path) -> Report:
    """`store` is where finished embeddings wait until the work is done."""
    roles, seed, budget = options.roles, options.seed, options.max_advantage
    if not roles.sensitive:
        raise RefusalError("no_sensitive")
    embedder = obtain_embedder(source, roles.text, options.embedding, options.image_size, store)
    log.info("Reading %s", source.path)
    table = source.read(roles.names)
    with located(source.path):
        cohort = cohort_of(table, roles, AUDIT_SHARES, seed, roles.has_number_target(table))
        cohort = cohort.without_rare_names()
        columns = cohort.without_other_roles(source.features(table))
        dropped = [table.find(name, repeats_allowed=True).name for name in roles.drop]
        is_seen = cohort.id not in (*dropped, *source.label_columns)
        ids = [cohort.id] if cohort.id and is_seen else []
        if not columns + ids:
            raise InputError("no column is left to examine")
        cohort, scores = cohort.with_columns_of(embedder.with_texts(table, source.notices)), None
        if roles.target and (features := cohort.features_of(columns)).schema.columns:
            scores = unprotected_scores(features.data, seed)
    log.info("Attacking '%s' in the data as it stands", "', '".join(cohort.attributes))
    order, aside = ([ROW_ORDER], []) if source.shows_order else ([], [ROW_ORDER])
    examination = Examination(cohort, [*columns, *ids, *order], seed, aside)
    leaks = examination.leaks(
        scores, with_exposure=True, with_drops=not source.has_vectors, budget=budget
    )
    outcome = outcome_of(source, cohort, leaks, seed, budget)
    outcome = replace(outcome, unexamined_columns=[*examination.unexamined, *source.unread])
    examined = min(outcome.people, sum(filter(None, MOST_ATTACKED_ROWS)))
    return Report.of(outcome, of_audit(outcome, roles, FEWEST_SEEN * outcome.people // examined))

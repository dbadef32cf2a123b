"""`protect`: fitting an encoder, with an audit before and after."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from attrveil.errors import InputError
from attrveil.inputs.cohort import FIT_SHARES, Cohort, cohort_of
from attrveil.inputs.roles import Roles
from attrveil.inputs.source import Source
from attrveil.protection import secret
from attrveil.protection.assessing import Figures, as_it_stands, as_released
from attrveil.protection.fitting import Fit, fit
from attrveil.protection.folders import check_out, summary, write_folder
from attrveil.protection.leaks import usefulness
from attrveil.protection.request import Request, check_support
from attrveil.protection.saved import ENCODER, Protection, rows_sum
from attrveil.randomness import stream
from attrveil.report import verdicts
from attrveil.settings import located

log = logging.getLogger(__name__)


def protect(
    source: Source,
    roles: Roles,
    request: Request,
    seed: int,
    out: Path,
    key: Path | None,
    force: bool,
) -> Figures:
    check_out(out, None if force else "an encoder; --force does that")
    key = secret.key_path(out, key) if roles.id else None
    if key and key.exists():
        secret.read_key(key)  # a bad one should stop the command before the long part
    log.info("Reading %s", source.path)
    table, decimal = source.read(roles.names), source.decimal or "."
    with located(source.path), tempfile.TemporaryDirectory() as scratch:
        cohort = cohort_of(table, decimal, roles, FIT_SHARES, seed)
        _check(cohort, request)
        schema, x, *_ = cohort.features(source.features(table))
        before = as_it_stands(cohort, schema, x, seed)
        log.info("Fitting %s", request.method)
        fitted = fit(cohort, schema, x, request, seed, source.has_vectors, Path(scratch))

    log.info("Attacking and certifying the release")
    rng = stream(seed, "features")
    features = [*(fitted.encoder.features(part, rng) for part in x[:2]), fitted.certifying]
    after = as_released(cohort, fitted.release, features, seed)
    after = [new | {"before": old} for new, old in zip(after, before, strict=True)]
    result = summary(source, cohort, after, seed, request.budget) | request.columns()
    result["budgets"] = list(_by_budget(cohort, fitted, features, after[0], seed))
    result |= verdicts.of_protection(result)

    if not result["met"] and (out / ENCODER).exists():
        return result | {"page": None}  # the earlier encoder stays, with its own report
    if not result["met"]:
        return write_folder(result | {"status": "collapsed"}, out)
    model, image_size = source.model or (None, None)
    protection = Protection(
        schema,
        roles,
        request.method,
        fitted.encoder,
        tuple(cohort.target.names),
        rows_sum(schema.encode(table, decimal)),
        {name: tuple(classes.names) for name, classes in cohort.attributes.items()},
        secret.key_digest(secret.obtain_key(key)) if key else None,
        image_size,
    )
    return write_folder(result, out, protection, model)


def _check(cohort: Cohort, request: Request) -> None:
    log.info("%d usable rows; %d sensitive groups", len(cohort.table), len(cohort.joint.names))
    check_support(cohort, request.budget)
    sensitive = {label.column_in(cohort.table) for label in cohort.roles.sensitive}
    if hidden := set(cohort.kept) & sensitive:
        raise InputError(f"'{hidden.pop()}' is sensitive, and so cannot be kept")


def _by_budget(
    cohort: Cohort, fitted: Fit, features: list[np.ndarray], chosen: Figures, seed: int
) -> Iterator[Figures]:
    """What the task keeps at each budget. `chosen` has the figures of the one asked for."""
    rng = stream(seed, "budgets")
    for budget, release in fitted.by_budget.items():
        figures = chosen
        if release is not fitted.release:
            scores = [release.predict(release.draw(part, rng), rng) for part in features]
            figures = usefulness(cohort.dataset(scores, cohort.joint), seed)
        task = {name: figures[name] for name in ("task_accuracy", "task_auc")}
        yield {"max_advantage": budget, "mixing": release.mixing} | task

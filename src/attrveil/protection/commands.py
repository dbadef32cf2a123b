"""`audit` and `protect`: from a source to a folder with audit.json and the page."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.cohort import FIT_SHARES, Cohort, Roles, gather
from attrveil.inputs.labels import Classes
from attrveil.inputs.source import Source
from attrveil.inputs.values import fold, read_keys
from attrveil.protection import auditing, fitting, secret
from attrveil.protection.auditing import Figures
from attrveil.protection.fitting import Request
from attrveil.protection.folders import check_out, summary, write_folder
from attrveil.protection.leaks import usefulness
from attrveil.protection.saved import ENCODER, Protection, only, open_for, rows_sum
from attrveil.randomness import stream
from attrveil.report import verdicts
from attrveil.settings import located

log = logging.getLogger(__name__)


def audit_data(source: Source, roles: Roles, budget: float | None, seed: int, out: Path) -> Figures:
    check_out(out, "protect's own report")
    table = source.read(roles.names)
    with located(source.path):
        cohort = gather(table, source.decimal or ".", roles, auditing.SHARES, seed)
        schema, x, _, unexamined, _ = cohort.features(source.features(table))
    found = auditing.as_it_stands(cohort, schema, x, seed)
    result = summary(source, cohort, found, seed, budget) | {"unexamined_columns": unexamined}
    return write_folder(result | verdicts.of_audit(result), out)


def audit_encoder(
    source: Source, folder: Path, roles: Roles | None, budget: float | None, seed: int, out: Path
) -> Figures:
    """`roles` replaces the attributes, the target and the id that the encoder was fitted with."""
    check_out(out, "protect's own report")
    protection = open_for(source, folder)
    names = [column.name for column in protection.schema.columns]
    table = source.read(names, protection.schema.decimal)
    saved = replace(protection.roles, drop=())
    if saved.target and saved.target.column not in table:
        saved = replace(saved, target=None)
    if roles:
        saved = Roles(
            roles.sensitive or saved.sensitive,
            roles.target or saved.target,
            roles.id or saved.id,
            (),
            saved.keep,
        )
    with located(source.path):
        decimal = source.decimal or "."
        if rows_sum(protection.schema.encode(table, decimal)) == protection.rows_sum:
            raise InputError(
                "these are the rows that the encoder was made from. A certificate needs new ones."
            )
        cohort = gather(table, decimal, saved, auditing.SHARES, seed, fitted=True)
        cohort = replace(cohort, target=_as_fitted(cohort, protection))
        x = cohort.encode(protection.schema)
    rng = stream(seed, "features")
    features = [protection.encoder.features(part, rng) for part in x]
    found = auditing.as_released(cohort, protection.release, features, seed, all_new=True)
    cohort.notes.append(
        "The certificate holds only if none of these people was in the data given to protect."
    )
    result = summary(source, cohort, found, seed, budget) | {"method": protection.method}
    result["absent_classes"] = {
        name: absent
        for name, classes in cohort.attributes.items()
        if (
            absent := [
                c
                for c in protection.classes.get(name, ())
                if fold(c) not in map(fold, classes.names)
            ]
        )
    }
    return write_folder(result | verdicts.of_encoder(result), out)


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
        secret.read_key(key)
    log.info("Reading %s", source.path)
    table, decimal = source.read(roles.names), source.decimal or "."
    with located(source.path), tempfile.TemporaryDirectory() as scratch:
        cohort = gather(table, decimal, roles, FIT_SHARES, seed)
        log.info("%d usable rows; %d sensitive groups", len(cohort.table), len(cohort.joint.names))
        if request.budget:
            fitting.check_support(cohort, request.budget)
        if hidden := set(cohort.kept) & {label.column_in(table) for label in roles.sensitive}:
            raise InputError(f"'{hidden.pop()}' is sensitive, and so cannot be kept")
        schema, x, *_ = cohort.features(source.features(table))
        before = auditing.as_it_stands(cohort, schema, x, seed)
        log.info("Fitting %s", request.method)
        encoder, releases = fitting.fit(
            cohort, schema, x, request, seed, source.has_vectors, Path(scratch)
        )

    log.info("Attacking and certifying the release")
    rng = stream(seed, "budget")  # as when the budgets were met
    features = [encoder.features(part, rng) for part in x[::-1]][::-1]
    after = auditing.as_released(cohort, releases[request.budget], features, seed)
    budgets = []
    for budget, release in releases.items() if request.budget else ():
        scores = [
            release.predict(release.draw(part, stream(seed, "release", i)), rng)
            for i, part in enumerate(features)
        ]
        figures = (
            after[0]
            if budget == request.budget
            else usefulness(cohort.dataset(scores, cohort.joint), seed)
        )
        budgets.append(
            {"max_advantage": budget, "mixing": getattr(release, "mixing", 0)}
            | {n: figures[n] for n in ("task_accuracy", "task_auc")}
        )

    after = [new | {"before": old} for new, old in zip(after, before, strict=True)]
    result = summary(source, cohort, after, seed, request.budget) | {
        "method": request.method,
        "setting": " ".join(f"{name}={value}" for name, value in request.settings.items()),
        "lambda": request.settings.get("lambda"),
        "release": f"budget={request.budget:g}"
        if request.budget
        else "quantised"
        if request.codes
        else "plain",
        "budgets": budgets,
    }
    result |= verdicts.of_protection(result)
    if not result["met"] and (out / ENCODER).exists():
        return result | {"page": None}  # the earlier encoder stays, with its own report
    if not result["met"]:
        return write_folder(result | {"status": "collapsed"}, out)
    digest = secret.key_digest(secret.obtain_key(key)) if key else None
    protection = Protection(
        schema,
        roles,
        request.method,
        only(encoder, releases[request.budget]),
        tuple(cohort.target.names),
        rows_sum(schema.encode(table, decimal)),
        {name: tuple(classes.names) for name, classes in cohort.attributes.items()},
        digest,
        source.model[1] if source.model else None,
    )
    return write_folder(result, out, protection, source.model[0] if source.model else None)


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

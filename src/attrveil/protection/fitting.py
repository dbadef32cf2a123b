"""Fitting a method to a cohort, and holding its releases to their budgets."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors
from attrveil.errors import InputError
from attrveil.evaluation.certificates import DELTA, advantage_bound
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.schema import Schema
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.budgeted import Budgeted, release_name
from attrveil.methods.shared.finishing import fit_or_fail, with_quantised
from attrveil.protection.leaks import FIT_ROWS
from attrveil.protection.request import Request
from attrveil.randomness import stream
from attrveil.training.schedule import Schedule

HIDDEN, SCHEDULE = (64, 64), Schedule(epochs=30, learning_rate=0.01, decay_every=24)


class Fit(NamedTuple):
    encoder: Encoder  # with nothing but `release`
    release: Vectors | Codes  # the one that was asked for
    by_budget: dict[float, Codes]
    # The trunk's output on the certifying rows. It may be noisy, and the mixing is for this draw.
    certifying: np.ndarray


def fit(
    cohort: Cohort,
    schema: Schema,
    x: list[np.ndarray],
    request: Request,
    seed: int,
    vectors: bool,
    checkpoints: Path | None = None,
) -> Fit:
    data = replace(cohort.dataset(x, cohort.joint).head(*FIT_ROWS), categories=schema.categories)
    task = replace(Task.of(data, HIDDEN, SCHEDULE, checkpoints), members=cohort.members)
    method = request.build(task.targets, vectors)
    if objection := method.objection(data.labels):
        raise InputError(f"{request.method} {objection}")
    [encoder] = fit_or_fail(method, task, [seed])
    if encoder.status != "ok":
        raise InputError(
            f"{request.method} {encoder.status} on this data. Try other settings, or channel."
        )
    releases = encoder.releases
    if not isinstance(method, Budgeted) and (request.budget or request.codes):
        releases = with_quantised(encoder, task, request.codes or 16, seed).releases
        releases = {name: r for name, r in releases.items() if isinstance(r, Codes)}
    first, rng = next(iter(releases.values())), stream(seed, "budget")
    certifying = encoder.features(x[2], rng)

    def within(budget: float) -> Codes:
        release = releases.get(release_name(budget), first)
        assert isinstance(release, Codes)
        worst = max(advantage_bounds(cohort, release.unmixed(certifying, rng)).values())
        return replace(release, max_advantage=budget).within_budget(worst)

    by_budget = {budget: within(budget) for budget in request.budgets}
    release = by_budget[request.budget] if request.budget else first
    alone = replace(encoder, releases={"release": release}, diagnostics={}, views={})
    return Fit(alone, release, by_budget, certifying)


def advantage_bounds(cohort: Cohort, probabilities: np.ndarray) -> dict[str, float]:
    """For each attribute, from the unmixed code probabilities of the certifying rows."""
    rows = cohort.splits[2]
    return {
        name: advantage_bound(probabilities, classes.of_row[rows], len(classes.names), DELTA)
        for name, classes in cohort.attributes.items()
    }

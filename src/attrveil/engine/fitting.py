"""Fitting a method, and bringing its releases within their budgets."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from attrveil.core.dataset import ALL_ROWS, Dataset, RowLimits
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.engine.fitted import FittedEncoder
from attrveil.methods.base import Method, Task
from attrveil.methods.recipe import Recipe

log = logging.getLogger(__name__)


def fit(
    method: Method,
    data: Dataset,
    recipe: Recipe,
    seeds: Sequence[int],
    quantised_codes: int | None = None,
    checkpoints: Path | None = None,
    most_rows: RowLimits = ALL_ROWS,
    weights: Sequence[float] | None = None,
) -> Iterator[FittedEncoder]:
    """An encoder for each seed, whose releases all meet their budgets.

    Args:
        quantised_codes: if given, each release that cannot be certified also gets a version with
            that many codes, which can.
        checkpoints: a folder from which an interrupted fit resumes.
        most_rows: how much of the data the method gets. The budgets use all the test rows.
        weights: a λ for each of `seeds`, if the method `shares_weights`.
    """
    task = Task.of(data.head(most_rows), recipe, checkpoints)
    for seed, encoder in zip(seeds, _fit_or_fail(method, task, seeds, weights), strict=True):
        if quantised_codes:
            encoder = _with_quantised(encoder, task, quantised_codes, seed)
        fitted = FittedEncoder(encoder, data, seed)
        releases = {name: fitted.within_budget(one) for name, one in encoder.releases.items()}
        fitted.encoder = replace(encoder, releases=releases)
        yield fitted


def _fit_or_fail(
    method: Method, task: Task, seeds: Sequence[int], weights: Sequence[float] | None
) -> list[Encoder]:
    """A numerical failure is a result like any other, and must not end a sweep."""
    try:
        return method.fit_weights(task, seeds, weights) if weights else method.fit(task, seeds)
    except (np.linalg.LinAlgError, FloatingPointError):
        log.exception("the fit failed numerically")
        return [Encoder((), {}, status="failed") for _ in seeds]


def _with_quantised(encoder: Encoder, task: Task, codes: int, seed: int) -> Encoder:
    uncertifiable = {name: one for name, one in encoder.releases.items() if not one.certifiable}
    if not uncertifiable:
        return encoder
    rng = stream(seed, "quantise")
    features = task.train.map(lambda x: encoder.features(x, rng))
    releases = dict(encoder.releases)
    for name, release in uncertifiable.items():
        if quantised := release.quantised(features, task.target, codes, rng):
            releases["quantised" if name == "plain" else f"{name}-quantised"] = quantised
    return replace(encoder, releases=releases)

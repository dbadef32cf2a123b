"""What happens to every method's encoders between its fit and their evaluation."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrveil.data.dataset import Split, indicators
from attrveil.encoders.coders import Nearest
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors, is_usable
from attrveil.encoders.stages import flatten
from attrveil.evaluation.certificates import DELTA, accuracy_ends, advantage_bound
from attrveil.methods.shared.base import Method, Task
from attrveil.methods.shared.clustering import k_means
from attrveil.randomness import draw_codes, stream

log = logging.getLogger(__name__)


def fit_or_fail(method: Method, task: Task, seeds: Sequence[int]) -> list[Encoder]:
    """A numerical failure is a result, which must not end a sweep."""
    try:
        return method.fit(task, seeds)
    except (np.linalg.LinAlgError, FloatingPointError):
        log.exception("the fit failed numerically")
        return [Encoder((), {}, status="failed") for _ in seeds]


def with_quantised(encoder: Encoder, task: Task, codes: int, seed: int) -> Encoder:
    """Add a finite, and so certifiable, version of each continuous release."""
    vectors = {name: r for name, r in encoder.releases.items() if isinstance(r, Vectors)}
    if not vectors:
        return encoder
    rng = stream(seed, "quantise")
    features, truth = encoder.features(task.train.x, rng), indicators(task.train.y, task.targets)
    releases = dict(encoder.releases)
    for name, release in vectors.items():
        z = flatten(release.draw(features, rng))
        if is_usable(z):
            finite = Codes.calibrated(Nearest(k_means(z, codes, rng)), z, truth)
            label = "quantised" if name == "plain" else f"{name}-quantised"
            releases[label] = replace(finite, stages=release.stages)
    return replace(encoder, releases=releases)


def within_budgets(encoder: Encoder, test: Split, classes: int, seed: int) -> Encoder:
    """Set the mixing share of releases that have a budget: the one use of the certifying rows."""
    budgeted = {
        name: release
        for name, release in encoder.releases.items()
        if isinstance(release, Codes) and (release.max_advantage or release.max_accuracy)
    }
    if not budgeted:
        return encoder
    rng = stream(seed, "budget")
    features = encoder.features(test.x, rng)

    def mixed(release: Codes) -> Codes:
        probabilities = release.unmixed(features, rng)
        if release.max_advantage:
            return release.within_budget(advantage_bound(probabilities, test.a, classes, DELTA))
        codes = draw_codes(probabilities, stream(seed, "certificate"))  # as the certificate will
        return release.within_accuracy(*accuracy_ends(codes, test.a, classes, DELTA))

    return replace(encoder, releases=encoder.releases | {n: mixed(r) for n, r in budgeted.items()})

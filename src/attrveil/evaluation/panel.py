"""Fitting the attackers of a release. No label of a test row is read here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from attrveil.data.dataset import Dataset, Split, indicators, mean_and_scale
from attrveil.evaluation import attackers
from attrveil.evaluation.attackers import Attacker
from attrveil.randomness import draw_seed, stream

PANEL: dict[str, Attacker] = {
    "linear": attackers.linear,
    "clipped": attackers.clipped,
    "trees": attackers.trees,
    "neighbours": attackers.neighbours,
    "mlp": attackers.mlp,
}


@dataclass(frozen=True)
class Candidate:
    """A fitted attacker's class probabilities. Those for test rows are computed on demand."""

    name: str
    validation: np.ndarray
    test: Callable[[], np.ndarray]


def fit_panel(release: Dataset, seed: int) -> list[Candidate]:
    """Every attacker twice: on the encoder's training rows, and on rows it was not fitted to."""
    shape, rows = release.train.x.shape[1:], _standardised(release)
    panel: dict[str, Attacker] = {"lookup": attackers.lookup} if _finite(release) else PANEL
    attacks = [(name, attacker, rows) for name, attacker in panel.items()]
    if len(shape) == 3:
        images = rows.map(lambda z: z.reshape(-1, *shape))
        attacks.append(("convolutional", attackers.convolutional, images))
    return [fit(*attack, seed) for attack in attacks for fit in (on_training_rows, on_fresh_rows)]


def fit_informed(release: Dataset, seed: int) -> list[Candidate]:
    """An attacker that reads each row's true target beside its release."""
    targets = len(release.labels.target)
    finite = _finite(release)

    def informed(split: Split) -> Split:
        if finite:
            return split._replace(x=split.x * targets + split.y)
        return split._replace(x=np.hstack([split.x, indicators(split.y, targets)]))

    train, validation, test = map(informed, _standardised(release).splits)
    release = replace(release, train=train, validation=validation, test=test)
    attacker = attackers.lookup if finite else attackers.mlp
    return [on_training_rows(f"{attacker.__name__} with target", attacker, release, seed)]


def on_training_rows(name: str, attacker: Attacker, release: Dataset, seed: int) -> Candidate:
    classes = len(release.labels.sensitive)
    guess = attacker(release.train, release.validation, classes, draw_seed(stream(seed, name)))
    return Candidate(name, guess(release.validation.x), cache(lambda: guess(release.test.x)))


def on_fresh_rows(name: str, attacker: Attacker, release: Dataset, seed: int) -> Candidate:
    """Each half of the validation rows trains a model that guesses the other half.

    An eraser can cancel a signal on exactly its own training rows, which misleads an attacker
    that learns from those.
    """
    rows, classes = release.validation, len(release.labels.sensitive)
    rng = stream(seed, name, "fresh")
    halves = np.array_split(rng.permutation(len(rows.a)), 2)
    guesses, validation = [], np.empty((len(rows.a), classes))
    for own, other in (halves, halves[::-1]):
        guesses.append(attacker(rows.take(own), rows.take(other), classes, draw_seed(rng)))
        validation[other] = guesses[-1](rows.x[other])

    @cache
    def test() -> np.ndarray:
        # Alternating, not averaging: a threshold chosen for one model's scores then still fits.
        probabilities = np.empty((len(release.test.x), classes))
        for start, guess in enumerate(guesses):
            probabilities[start::2] = guess(release.test.x[start::2])
        return probabilities

    return Candidate(f"{name} on fresh rows", validation, test)


def _finite(release: Dataset) -> bool:
    return release.train.x.ndim == 1


def _standardised(release: Dataset) -> Dataset:
    """An encoder could otherwise hide a signal by shrinking it."""
    if _finite(release):
        return release
    release = release.map(lambda z: z.reshape(len(z), -1))
    mean, scale = mean_and_scale(np.concatenate([release.train.x, release.validation.x]))
    return release.map(lambda z: ((z - mean) / scale).astype(np.float32))

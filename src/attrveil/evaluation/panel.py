"""Fitting the attackers of a release. No label of a test row is read here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from attrveil.data.dataset import Dataset, Split, indicators, mean_and_scale
from attrveil.evaluation import attackers
from attrveil.evaluation.attackers import Attacker, Guess
from attrveil.evaluation.probes import Probes
from attrveil.randomness import draw_seed, stream

PANEL: dict[str, Attacker] = {
    "linear": attackers.linear,
    "clipped": attackers.clipped,
    "trees": attackers.trees,
    "neighbours": attackers.neighbours,
    "mlp": attackers.mlp,
}
MOST_TREE_WORK = 10**9  # rows times inputs times classes, which each round of boosting visits


@dataclass(frozen=True)
class Candidate:
    """A fitted attacker's class probabilities; where classes are many, just its best guesses.

    Those for test rows are computed on demand.
    """

    name: str
    validation: np.ndarray
    test: Callable[[], np.ndarray]

    def validation_accuracy(self, a: np.ndarray) -> float:
        return float(np.mean(_best(self.validation) == a))

    def hits(self, test_a: np.ndarray) -> np.ndarray:
        return _best(self.test()) == test_a


def skipped(release: Dataset, probes: Probes | None) -> list[str]:
    """The attackers that cannot scale to the release."""
    classes = len(release.labels.sensitive)
    too_many = classes > attackers.MOST_DENSE_CLASSES
    # Only where the probes add two deep attackers. Elsewhere the trees take as long as they need.
    too_wide = probes is not None and release.train.x.size * classes > MOST_TREE_WORK
    return ["trees"] if (too_many or too_wide) and not _finite(release) else []


def fit_panel(release: Dataset, seed: int, probes: Probes | None = None) -> list[Candidate]:
    """Every attacker twice: on the encoder's training rows, and on rows it was not fitted to."""
    shape, rows = release.train.x.shape[1:], standardised(release)
    panel = PANEL | ({"normal": probes.normal, "strong": probes.strong} if probes else {})
    if _finite(release):
        panel = {"lookup": attackers.lookup}
    attacks = [(name, panel[name], rows) for name in panel if name not in skipped(release, probes)]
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

    train, validation, test = map(informed, standardised(release).splits)
    release = replace(release, train=train, validation=validation, test=test)
    attacker = attackers.lookup if finite else attackers.mlp
    return [on_training_rows(f"{attacker.__name__} with target", attacker, release, seed)]


def on_training_rows(name: str, attacker: Attacker, release: Dataset, seed: int) -> Candidate:
    guess = _fit(
        attacker, release, release.train, release.validation, draw_seed(stream(seed, name))
    )
    return Candidate(name, guess(release.validation.x), cache(lambda: guess(release.test.x)))


def on_fresh_rows(name: str, attacker: Attacker, release: Dataset, seed: int) -> Candidate:
    """Each half of the validation rows trains a model that guesses the other half.

    An eraser can cancel a signal on exactly its own training rows, which misleads an attacker
    that learns from those.
    """
    rows, rng = release.validation, stream(seed, name, "fresh")
    halves = np.array_split(rng.permutation(len(rows.a)), 2)
    guesses = [
        _fit(attacker, release, rows.take(own), rows.take(other), draw_seed(rng))
        for own, other in (halves, halves[::-1])
    ]

    def shared(x: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
        answers = [guess(x[part]) for guess, part in zip(guesses, parts, strict=True)]
        return np.concatenate(answers)[np.argsort(np.concatenate(parts))]

    # Alternating, not averaging: a threshold chosen for one model's scores then still fits.
    alternate = [np.arange(start, len(release.test.x), 2) for start in (0, 1)]
    test = cache(lambda: shared(release.test.x, alternate))
    return Candidate(f"{name} on fresh rows", shared(rows.x, halves[::-1]), test)


def standardised(release: Dataset) -> Dataset:
    """An encoder could otherwise hide a signal by shrinking it."""
    if _finite(release):
        return release
    release = release.map(lambda z: z.reshape(len(z), -1))
    mean, scale = mean_and_scale(np.concatenate([release.train.x, release.validation.x]))
    return release.map(lambda z: ((z - mean) / scale).astype(np.float32))


def _fit(attacker: Attacker, release: Dataset, train: Split, check: Split, seed: int) -> Guess:
    guess = attacker(train, check, len(release.labels.sensitive), seed)
    if not release.labels.many_classes:
        return guess
    return lambda z: np.concatenate(
        [_best(guess(p)) for p in np.array_split(z, 1 + len(z) // 2048)]
    )


def _best(guesses: np.ndarray) -> np.ndarray:
    return guesses if guesses.ndim == 1 else guesses.argmax(axis=1)


def _finite(release: Dataset) -> bool:
    return release.train.x.ndim == 1

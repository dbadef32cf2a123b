"""Fitting one attacker to a release. No label of a test row is read here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from attrveil.core.arrays import best_classes
from attrveil.core.dataset import Dataset, Split
from attrveil.core.randomness import draw_seed, stream
from attrveil.encoders.release import Guess
from attrveil.evaluation.attackers import Attacker


@dataclass(frozen=True)
class Candidate:
    """A fitted attacker's class probabilities; or, among very many classes, just its best guesses.

    Those for the test rows are computed only if they are asked for.
    """

    name: str
    validation: np.ndarray
    test: Callable[[], np.ndarray]

    def validation_accuracy(self, a: np.ndarray) -> float:
        return float(np.mean(_best(self.validation) == a))

    def hits(self, test_a: np.ndarray) -> np.ndarray:
        return _best(self.test()) == test_a


def on_training_rows(name: str, attacker: Attacker, released: Dataset, seed: int) -> Candidate:
    """The attacker learns from the rows that the encoder was fitted on."""
    own_seed = draw_seed(stream(seed, name))
    guess = _fit(attacker, released, released.train, released.validation, own_seed)
    return Candidate(name, guess(released.validation.x), cache(lambda: guess(released.test.x)))


def on_fresh_rows(name: str, attacker: Attacker, released: Dataset, seed: int) -> Candidate:
    """Each half of the validation rows trains a model that guesses the other half.

    An eraser can cancel a signal on exactly its own training rows, which misleads an attacker
    that learns from those.
    """
    rows, rng = released.validation, stream(seed, name, "fresh")
    first, second = np.array_split(rng.permutation(len(rows)), 2)
    guesses = [
        _fit(attacker, released, rows.take(own), rows.take(other), draw_seed(rng))
        for own, other in ((first, second), (second, first))
    ]

    def shared_out(x: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
        """Each model answers for its part of the rows."""
        answers = [guess(x[part]) for guess, part in zip(guesses, parts, strict=True)]
        return np.concatenate(answers)[np.argsort(np.concatenate(parts))]

    # The models take turns on the test rows. A threshold would not fit an average of their scores.
    turns = [np.arange(start, len(released.test), 2) for start in (0, 1)]
    test = cache(lambda: shared_out(released.test.x, turns))
    return Candidate(f"{name} on fresh rows", shared_out(rows.x, [second, first]), test)


def both_ways(name: str, attacker: Attacker, released: Dataset, seed: int) -> list[Candidate]:
    return [fit(name, attacker, released, seed) for fit in (on_training_rows, on_fresh_rows)]


def _fit(
    attacker: Attacker, released: Dataset, train: Split, validation: Split, seed: int
) -> Guess:
    guess = attacker(train, validation, released.attribute.classes, seed)
    return partial(best_classes, guess) if released.attribute.has_many_classes else guess


def _best(guesses: np.ndarray) -> np.ndarray:
    return guesses if guesses.ndim == 1 else guesses.argmax(axis=1)

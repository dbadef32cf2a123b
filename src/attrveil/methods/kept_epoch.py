"""Keeping the epoch that is most accurate under a limit on the leak, by validation rows.

The whole attack after every epoch would cost far more than the training, so a quick one stands in.
It only chooses. The release that is kept still meets the whole attack.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from attrveil.core.arrays import best_classes, flatten, is_usable, sums_by
from attrveil.core.dataset import Split
from attrveil.core.late import nn
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Guess
from attrveil.methods.base import Task
from attrveil.training.game import Game

FIGURES = ("task", "attack", "floor")  # accuracies, followed for each release
MOST_EPOCHS = 100  # of a longer training, only so many are attacked, at even steps to the last
RIDGE = 1e-3  # as a share of each input's variance


def under_leak(
    game: Game, task: Task, encoder_of: Callable[[nn.ModuleDict], Encoder], releases: Sequence[str]
) -> Game:
    """The game, made to keep its epoch by the first of `releases` if the recipe has a limit."""
    limit, epochs = task.recipe.max_leak, task.schedule.epochs
    if limit is None:
        return game

    def watch(net: nn.ModuleDict, epoch: int) -> dict[str, float]:
        found = game.watch(net, epoch) if game.watch else {}
        if (epochs - 1 - epoch) % math.ceil(epochs / MOST_EPOCHS):
            return found
        measured = quick_figures(encoder_of(net), task, stream(epoch, "kept epoch"))
        found |= {f"{r}_{name}": own[name] for r, own in measured.items() for name in FIGURES}
        if own := measured.get(releases[0]):
            found["standing"] = standing(own["task"], own["attack"] - own["floor"], limit)
        return found

    names = [f"{release}_{name}" for release in releases for name in FIGURES]
    return replace(
        game,
        watch=watch,
        watched=(*game.watched, *names, "standing"),
        kept_by="standing",
        # A network that has learnt nothing leaks least, and would win where no epoch is within.
        first_kept=max(game.first_kept, epochs // 2),
    )


def standing(accuracy: float, leak: float, limit: float) -> float:
    """Ranks all within the limit by accuracy, and below them the others by their leak."""
    return accuracy if leak <= limit else -leak


def quick_figures(
    encoder: Encoder, task: Task, rng: np.random.Generator
) -> dict[str, dict[str, float]]:
    """The `FIGURES` of each release that has not diverged."""
    features = [
        rows.map(lambda x: encoder.features(x, rng)) for rows in (task.train, task.validation)
    ]
    found = {}
    for name, release in encoder.releases.items():
        train, validation = (replace(rows, x=release.draw(rows.x, rng)) for rows in features)
        if not (is_usable(train.x) and is_usable(validation.x)):
            continue
        learnt, judged = (
            replace(rows, x=task.target.predict(release.predict(rows.x, rng)))
            for rows in (train, validation)
        )
        attackers = filter(None, [discriminant(train), release.own_adversary(rng)])
        found[name] = {
            "task": float(np.mean(judged.x == judged.y)),
            "attack": max(_accuracy(guess, validation) for guess in attackers),
            "floor": _floor(*(rows.map(task.target.ideal_scores) for rows in (learnt, judged))),
        }
    return found


def _floor(train: Split, validation: Split) -> float:
    """The accuracy of guessing the attribute from the predictions, which are the features here.

    An overfitted network's predictions for its training rows mislead, so each half of the
    validation rows also teaches a guess for the other half.
    """
    first, second = (validation.take(slice(start, None, 2)) for start in (0, 1))
    fresh = _accuracy(discriminant(first), second) + _accuracy(discriminant(second), first)
    return max(_accuracy(discriminant(train), validation), fresh / 2)


def discriminant(train: Split) -> Guess:
    """Fisher's linear discriminant, which needs no iteration. It gives a score for each class."""
    x, counts = flatten(train.x).astype(np.float64), np.bincount(train.a)
    centre = x.mean(axis=0)
    x -= centre
    means = sums_by(train.a, x) / np.maximum(counts, 1)[:, None]
    within = x - means[train.a]
    covariance = within.T @ within / len(x) + np.diag(RIDGE * x.var(axis=0) + 1e-12)
    weights = np.linalg.solve(covariance, means.T)
    offsets = np.log(np.maximum(counts, 1e-300)) - (means.T * weights).sum(axis=0) / 2
    return lambda z: (flatten(z) - centre) @ weights + offsets


def _accuracy(guess: Guess, rows: Split) -> float:
    return float(np.mean(best_classes(guess, rows.x) == rows.a))

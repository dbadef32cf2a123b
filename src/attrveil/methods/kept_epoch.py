"""Keeping the epoch that is most accurate under a limit on the leak, by validation rows.

The whole attack after every epoch would cost far more than the training, so a quick one stands in.
It only chooses. The release that is kept still meets the whole attack. No row leaves the device.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from attrveil.core.arrays import ROWS_AT_ONCE
from attrveil.core.late import Tensor, nn, torch
from attrveil.methods.base import Task
from attrveil.training.game import Batch, Game, Progress

FIGURES = ("task", "attack", "floor")  # accuracies, followed for each release
MOST_EPOCHS = 100  # of a longer training, only so many are attacked, at even steps to the last
RIDGE = 1e-3  # as a share of each input's variance

Map = Callable[[Tensor], Tensor]


def under_leak(
    game: Game,
    task: Task,
    trunk: Callable[[nn.ModuleDict, Tensor], Tensor],
    releases: dict[str, Map],
    adversary: str = "adversary",
) -> Game:
    """The game, made to keep its epoch by the first of `releases` if the recipe has a limit.

    Each release is drawn from the output of `trunk`. `adversary` names a player.
    """
    limit, epochs = task.recipe.max_leak, task.schedule.epochs
    if limit is None:
        return game

    def watch(now: Progress) -> dict[str, float]:
        found = game.watch(now) if game.watch else {}
        if (epochs - 1 - now.epoch) % math.ceil(epochs / MOST_EPOCHS):
            return found
        features = [rows.through(lambda x: trunk(now.net, x)) for rows in now.splits]
        for index, (name, draw) in enumerate(releases.items()):
            train, validation = (replace(rows, x=draw(rows.x)) for rows in features)
            if all((rows.x.abs() < 1e15).all() for rows in (train, validation)):
                own = quick_figures(train, validation, now.net["task"], now.net[adversary])
                found |= {f"{name}_{figure}": own[figure] for figure in FIGURES}
                if index == 0:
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


def quick_figures(train: Batch, validation: Batch, head: Map, adversary: Map) -> dict[str, float]:
    """The `FIGURES` of a release, which is the features of these rows."""

    def predictions(rows: Batch) -> Batch:
        logits = rows.target.class_logits(head(rows.x))
        return replace(rows, x=(logits == logits.amax(dim=1, keepdim=True)).flatten(1))

    with torch.no_grad():
        return {
            "task": float(validation.task_merit(head(validation.x)).mean()),
            "attack": max(accuracy(one, validation) for one in (discriminant(train), adversary)),
            "floor": _floor(predictions(train), predictions(validation)),
        }


def _floor(train: Batch, validation: Batch) -> float:
    """The accuracy of guessing the attribute from the predictions, which are the features here.

    An overfitted network's predictions for its training rows mislead, so each half of the
    validation rows also teaches a guess for the other half.
    """
    first, second = (
        replace(validation, x=validation.x[n::2], a=validation.a[n::2]) for n in (0, 1)
    )
    fresh = accuracy(discriminant(first), second) + accuracy(discriminant(second), first)
    return max(accuracy(discriminant(train), validation), fresh / 2)


def discriminant(train: Batch) -> Map:
    """Fisher's linear discriminant, which needs no iteration. It gives a score for each class."""
    centre, counts = train.x.double().mean(dim=0), torch.bincount(train.a).double()
    x = train.x.double() - centre
    sums = x.new_zeros(len(counts), x.shape[1]).index_add(0, train.a, x)
    means = sums / counts.clamp(min=1)[:, None]
    within = x - means[train.a]
    ridge = RIDGE * x.square().mean(dim=0) + 1e-12
    weights = torch.linalg.solve(within.T @ within / len(x) + ridge.diag(), means.T)
    offsets = counts.log() - (means.T * weights).sum(dim=0) / 2
    return lambda z: (z.double() - centre) @ weights + offsets


def accuracy(guess: Map, rows: Batch) -> float:
    """How often the class that `guess` scores highest is the row's."""
    with torch.no_grad():
        best = torch.cat([guess(x).argmax(dim=1) for x in rows.x.split(ROWS_AT_ONCE)])
    return float((best == rows.a).double().mean())

"""What the training loop is asked to do, stated for one model.

A model is a set of networks, its players. For each batch the game yields moves, each of which is
one optimiser step of some of the players.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from attrveil.core.late import Tensor, nn
from attrveil.core.target import MultiLabel, SingleLabel, Target
from attrveil.networks.blueprints import Blueprint


@dataclass(frozen=True, eq=False)
class Batch:
    x: Tensor
    y: Tensor
    a: Tensor
    epoch: int = 0
    target: type[Target] = SingleLabel  # the kind of y
    places: Tensor | None = None  # of the rows in their split
    weights: Tensor | float = 1.0  # the λ of each row's model, where several are stacked

    def task_loss(self, logits: Tensor) -> Tensor:
        """Each row's loss on the target."""
        return self.target.loss(logits, self.y)

    def task_merit(self, logits: Tensor) -> Tensor:
        return self.target.merit(logits, self.y)


class Rows(Protocol):
    def through(self, function: Callable[[Tensor], Tensor]) -> Batch:
        """All the rows, with the function's output as their features."""


class Progress(NamedTuple):
    """A model after an epoch, with its training and validation rows on its device."""

    net: nn.ModuleDict
    epoch: int
    splits: tuple[Rows, Rows]


class Move(NamedTuple):
    """One optimiser step: the loss of each row or of the whole batch, and who descends it."""

    loss: Tensor
    players: tuple[str, ...]


Moves = Callable[["nn.ModuleDict", Batch], Iterator[Move]]


@dataclass(frozen=True)
class Game:
    players: dict[str, Blueprint]
    moves: Moves  # each move is carried out before the next is asked for
    # A figure for each row. The epoch with the highest mean on the validation rows is kept.
    merit: Callable[[nn.ModuleDict, Batch], Tensor]
    target: type[Target] = SingleLabel
    first_kept: int = 0  # no earlier epoch is kept, unless the training diverges before it
    # After each epoch, `watch` measures the model. `watched` names all that it may return.
    watched: tuple[str, ...] = ()
    watch: Callable[[Progress], dict[str, float]] | None = None
    kept_by: str | None = None  # a watched figure that chooses the epoch in place of `merit`


def scaled_gradient(z: Tensor, factor: Tensor | float) -> Tensor:
    """z itself, with its gradient multiplied on the way back, by one factor or one a row."""
    same = z.view_as(z)
    same.register_hook(lambda gradient: (gradient.T * factor).T)
    return same


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Each row's loss. `labels` holds a class index a row, or a column of 0 and 1 a label.

    For the target, attrveil's own methods use `Batch.task_loss`, which knows its kind.
    """
    kind = SingleLabel if labels.ndim == 1 else MultiLabel
    return kind.loss(logits, labels)


def entropy(logits: Tensor) -> Tensor:
    log_probabilities = logits.log_softmax(dim=1)
    return -(log_probabilities.exp() * log_probabilities).sum(dim=1)


def supervised(
    players: dict[str, Blueprint], target: type[Target] = SingleLabel, by_loss: bool = False
) -> Game:
    """Plain learning of y by the players applied in order.

    The epoch with the best predictions is kept; or, if `by_loss`, that with the lowest loss.
    """

    def logits(net: nn.ModuleDict, x: Tensor) -> Tensor:
        for player in net.values():
            x = player(x)
        return x

    def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        yield Move(batch.task_loss(logits(net, batch.x)), tuple(players))

    def merit(net: nn.ModuleDict, batch: Batch) -> Tensor:
        output = logits(net, batch.x)
        return -batch.task_loss(output) if by_loss else batch.task_merit(output)

    return Game(players, moves, merit, target)

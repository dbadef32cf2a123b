"""What the training loop is asked to do, stated for one model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from attrveil.networks.blueprints import Blueprint


class Batch(NamedTuple):
    x: Tensor
    y: Tensor
    a: Tensor
    epoch: int = 0


class Move(NamedTuple):
    """One optimiser step: the loss of each row, and the players that descend it."""

    loss: Tensor
    players: tuple[str, ...]


Moves = Callable[[nn.ModuleDict, Batch], Iterator[Move]]


@dataclass(frozen=True)
class Game:
    players: dict[str, Blueprint]
    # Each move is carried out before the next is asked for.
    moves: Moves
    # Per row. The epoch with the highest mean on the validation rows is kept.
    score: Callable[[nn.ModuleDict, Batch], Tensor]
    first_kept: int = 0  # no earlier epoch is kept, unless the training diverges before it
    # After each epoch, `watch` gives any of the figures that `watched` names.
    watched: tuple[str, ...] = ()
    watch: Callable[[nn.ModuleDict, int], dict[str, float]] | None = None


def scaled_gradient(z: Tensor, factor: float) -> Tensor:
    """z itself, with its gradient multiplied on the way back."""
    same = z.view_as(z)
    same.register_hook(lambda gradient: factor * gradient)
    return same


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Per row; for multi-label targets, the mean over the labels."""
    if labels.ndim == 1:
        return functional.cross_entropy(logits, labels, reduction="none")
    losses = functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
    return losses.mean(dim=1)


def entropy(logits: Tensor) -> Tensor:
    log_probabilities = logits.log_softmax(dim=1)
    return -(log_probabilities.exp() * log_probabilities).sum(dim=1)


def correct(logits: Tensor, labels: Tensor) -> Tensor:
    if labels.ndim == 1:
        return (logits.argmax(dim=1) == labels).float()
    return ((logits > 0) == labels.bool()).float().mean(dim=1)


def classification(
    players: dict[str, Blueprint], score: Callable[[Tensor, Tensor], Tensor] = correct
) -> Game:
    """Plain supervised learning of y by the players applied in order."""

    def logits(net: nn.ModuleDict, x: Tensor) -> Tensor:
        for player in net.values():
            x = player(x)
        return x

    def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        yield Move(cross_entropy(logits(net, batch.x), batch.y), tuple(players))

    return Game(players, moves, lambda net, batch: score(logits(net, batch.x), batch.y))

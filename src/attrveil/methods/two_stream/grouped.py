"""What the methods share that learn from several rows of one class, and never see the target.

Each splits a row into a class code, which is z_res, and a code of its own, which is released.
"""

from __future__ import annotations

from typing import ClassVar

from attrveil.core.late import Tensor, nn, torch
from attrveil.methods.two_stream.base import TwoStream
from attrveil.training.descent import Descent, GroupedDescent
from attrveil.training.game import Batch, Move, cross_entropy


class Paired(TwoStream):
    """Its batches hold the rows of a class in pairs."""

    release_choices: ClassVar[tuple[str, ...]] = ()
    helpers = ("decoder", "task", "adversary")

    def descent(self) -> Descent:
        return GroupedDescent(2)


def partners(a: Tensor) -> Tensor:
    """For each row, a random other one of its class; or itself, if the batch has none."""
    itself = torch.eye(len(a), device=a.device)
    return ((a[:, None] == a) * (1 + torch.rand_like(itself)) * (1 - 0.9 * itself)).argmax(dim=1)


def strangers(a: Tensor) -> Tensor:
    """For each row, a random one of another class, if the batch has one."""
    return ((a[:, None] != a) + torch.rand(len(a), len(a), device=a.device)).argmax(dim=1)


def pair_logits(
    discriminator: nn.Module, first: Tensor, alike: Tensor, unlike: Tensor
) -> tuple[Tensor, Tensor]:
    """Both kinds of pair go through at once, or BatchNorm's statistics would tell them apart."""
    pairs = torch.cat([torch.cat([first, second], dim=1) for second in (alike, unlike)])
    of_alike, of_unlike = discriminator(pairs).flatten().chunk(2)
    return of_alike, of_unlike


def discriminator_move(net: nn.ModuleDict, first: Tensor, alike: Tensor, unlike: Tensor) -> Move:
    real, false = pair_logits(net["discriminator"], *(x.detach() for x in (first, alike, unlike)))
    return Move(nn.functional.softplus(-real) + nn.functional.softplus(false), ("discriminator",))


def heads_move(net: nn.ModuleDict, batch: Batch, z: Tensor) -> Move:
    """The task head and the adversary learn from the release, without changing it."""
    z = z.detach()
    loss = batch.task_loss(net["task"](z)) + cross_entropy(net["adversary"](z), batch.a)
    return Move(loss, ("task", "adversary"))

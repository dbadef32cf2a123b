"""ALT-UP: the minimax filter of Hamm 2017, with alternating updates."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn
from attrveil.methods.adversarial.base import Adversarial, adversary_move
from attrveil.training.game import Batch, Move, cross_entropy


class AltUp(Adversarial):
    shares_weights = True

    weight: float = Field(1, ge=0, alias="lambda", description="Weight of the adversary's loss")

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        z = net["encoder"](batch.x)
        task = batch.task_loss(net["task"](z))
        confusion = cross_entropy(net["adversary"](z), batch.a)
        yield Move(task - self.weight * confusion, ("encoder", "task"))
        yield adversary_move(net, batch)

"""GRL: the gradient reversal layer of Ganin et al. 2016."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn
from attrveil.methods.adversarial.base import Adversarial
from attrveil.training.game import Batch, Move, cross_entropy, scaled_gradient


class Grl(Adversarial):
    shares_weights = True

    weight: float = Field(1, ge=0, alias="lambda", description="Scale of the reversed gradient")

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        z = net["encoder"](batch.x)
        reversed_z = scaled_gradient(z, -self.weight)
        task = batch.task_loss(net["task"](z))
        adversary = cross_entropy(net["adversary"](reversed_z), batch.a)
        yield Move(task + adversary, ("encoder", "task", "adversary"))

"""NORM-TRAIN: no protection. The adversary watches, and the encoder ignores it."""

from __future__ import annotations

from collections.abc import Iterator

from attrveil.core.late import nn
from attrveil.methods.adversarial.base import Adversarial
from attrveil.training.game import Batch, Move, cross_entropy


class NormTrain(Adversarial):
    has_adversary = False

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        z = net["encoder"](batch.x)
        task = batch.task_loss(net["task"](z))
        adversary = cross_entropy(net["adversary"](z.detach()), batch.a)
        yield Move(task + adversary, ("encoder", "task", "adversary"))

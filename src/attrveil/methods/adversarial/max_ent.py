"""MAX-ENT: the encoder maximises the entropy of the adversary's guess (Roy and Boddeti 2019)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from attrveil.core.late import nn
from attrveil.methods.adversarial.base import Adversarial, adversary_move
from attrveil.training.game import Batch, Move, cross_entropy, entropy


class MaxEnt(Adversarial):
    shares_weights = True

    weight: float = Field(1, ge=0, alias="lambda", description="Weight of the adversary's term")
    objective: Literal["entropy", "both", "unscaled"] = Field(
        "entropy",
        description="The encoder's gain: λ·H; `both`, λ·(CE_A + H); `unscaled`, λ·CE_A + H",
    )

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        z = net["encoder"](batch.x)
        task = batch.task_loss(net["task"](z))
        guess = net["adversary"](z)
        gain = entropy(guess) * (1 if self.objective == "unscaled" else self.weight)
        if self.objective != "entropy":
            gain = gain + self.weight * cross_entropy(guess, batch.a)
        yield Move(task - gain, ("encoder", "task"))
        yield adversary_move(net, batch)

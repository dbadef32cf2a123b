"""How long and how fast to train."""

import math
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from attrveil.core.settings import Settings

# The fewest batches in an epoch. With fewer, a small dataset gets too few steps to learn anything.
FEWEST_BATCHES = 12


class Schedule(Settings):
    epochs: int = Field(40, ge=1, description="Passes over the training rows")
    batch_size: int = Field(128, ge=1, description="Rows a step")
    optimiser: Literal["sgd", "adam"] = Field("sgd", description="`sgd` or `adam`")
    learning_rate: float = Field(0.001, gt=0, description="Initial step size")
    momentum: float = Field(0.9, ge=0, lt=1, description="SGD's momentum, or Adam's β₁")
    weight_decay: float = Field(0, ge=0, description="L2 penalty")
    decay_every: int | None = Field(
        None, ge=1, description="Epochs between tenfold drops of the step size"
    )
    augment: bool = Field(False, description="Mirror and shift the training images at random")

    def for_rows(self, rows: int) -> Self:
        """With smaller batches, if an epoch would have too few."""
        size = min(self.batch_size, max(2, math.ceil(rows / FEWEST_BATCHES)))
        return self.model_copy(update={"batch_size": size})

    def next_rate(self, merits: Sequence[float]) -> float:
        """The step size after epochs with these validation figures. At 0 the training ends."""
        drops = len(merits) // self.decay_every if self.decay_every else 0
        return self.learning_rate * 0.1**drops


class UntilConverged(Schedule):
    """Drops the step size when the validation figure stalls, and ends when it stalls again.

    It follows one model, so is not for a block of seeds.
    """

    patience: int = Field(ge=1, description="Epochs without a gain that make a stall")
    least_gain: float = Field(0.001, ge=0, description="A smaller gain does not count")

    def next_rate(self, merits: Sequence[float]) -> float:
        best, waited, stalls = -math.inf, 0, 0
        for merit in merits:
            best, waited = (merit, 0) if merit > best + self.least_gain else (best, waited + 1)
            if waited == self.patience:
                waited, stalls = 0, stalls + 1
        return super().next_rate(merits) * 0.1**stalls if stalls < 2 else 0

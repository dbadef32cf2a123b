"""The six-player game of the focal paper, Eq. 1. With a uniform τ, as here, it is the ablation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import Field

from attrveil.core.late import Tensor, nn
from attrveil.core.target import Target
from attrveil.methods.base import Task
from attrveil.methods.two_stream.base import ENCODER, TwoStream
from attrveil.methods.two_stream.gaussian import decode, encode, squared_error
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.training.game import Batch, Move, Moves, cross_entropy, entropy, scaled_gradient

# From the adversary's logits, the batch and the predictor's logits to a loss for each row.
Sanitiser = Callable[[Tensor, Batch, Tensor], Tensor]


def from_uniform(logits: Tensor) -> Tensor:
    """Each row's KL(softmax ‖ uniform). The classes are on axis 1; any later axis is averaged."""
    divergences = math.log(logits.shape[1]) - entropy(logits)
    return divergences.reshape(len(logits), -1).mean(dim=1)


class EntropyVae(TwoStream):
    helpers = ("decoder", "task", "predictor", "adversary", "task adversary")

    elbo: float = Field(1, ge=0, description="The paper's λ, which weighs the ELBO for each input")
    kl: float | None = Field(None, ge=0, description="Weight of a nat of KL, in place of `elbo`")
    reconstruction: float | None = Field(
        None, ge=0, description="Weight of half the summed squared error, in place of `elbo`"
    )
    alpha: float = Field(1, ge=0, description="Weight of both predictors' losses on the encoder")
    beta: float = Field(1, ge=0, description="Weight of both sanitising terms")

    @classmethod
    def settings_to_protect(
        cls, budgets: list[float], codes: int | None, target: Target
    ) -> dict[str, Any]:
        # A table has few inputs to reconstruct, and at full weight the KL drowns the sample.
        return {"elbo": 0.1}

    @property
    def is_ablation(self) -> bool:
        return self.beta == 0

    def sanitiser(self, task: Task, seed: int) -> Sanitiser:
        return lambda logits, batch, scores: from_uniform(logits)

    def objective(self, task: Task, seed: int) -> Moves:
        sanitiser, setup = self.sanitiser(task, seed), stream_recipe(task.recipe).streams
        inputs = math.prod(task.shape)
        kl, reconstruction = (
            self.elbo / inputs if own is None else own for own in (self.kl, self.reconstruction)
        )

        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            target, residual = encode(net, batch.x)
            z_tar, z_res = target.sample(), residual.sample()
            # Reconstruction pulls the class into z_tar, and the KL's noise pushes it out.
            error = inputs * squared_error(decode(net, z_tar, z_res), batch.x) / 2
            loss = reconstruction * error + kl * (target.divergence() + residual.divergence())

            # At α = 0 the predictors still learn, so that the release has a task accuracy.
            scores = net["predictor"](scaled_gradient(z_res, self.alpha))
            loss = loss + cross_entropy(scores, batch.a)
            loss = loss + batch.task_loss(net["task"](scaled_gradient(z_tar, self.alpha)))
            if beta := self.beta * setup.ramp(batch.epoch):
                loss = loss + beta * sanitiser(net["adversary"](z_tar), batch, scores.detach())
                guessed_target = task.target.class_logits(net["task adversary"](z_res))
                loss = loss + beta * from_uniform(guessed_target)
            yield Move(loss, (*ENCODER, "decoder", "task", "predictor"))

            loss = cross_entropy(net["adversary"](z_tar.detach()), batch.a)
            loss = loss + batch.task_loss(net["task adversary"](z_res.detach()))
            yield Move(loss, ("adversary", "task adversary"))

        return moves

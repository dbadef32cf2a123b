"""ODR: orthogonal disentangled representations (Sarhan et al. 2020)."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn, torch
from attrveil.methods.base import Task
from attrveil.methods.two_stream.base import ENCODER, TwoStream
from attrveil.methods.two_stream.entropy_vae import from_uniform
from attrveil.methods.two_stream.gaussian import Gaussian
from attrveil.training.game import Batch, Move, Moves, cross_entropy


class Odr(TwoStream):
    helpers = ("task", "predictor")

    weight: float = Field(1, ge=0, alias="lambda", description="First weight of the entropy term")
    prior: float = Field(0.01, ge=0, description="First weight of the divergence from the priors")
    growth: float = Field(2, ge=1, description="The factor by which both grow in training")

    def objective(self, task: Task, seed: int) -> Moves:
        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            shared = net["trunk"](batch.x)
            target, residual = (Gaussian.of(net[name](shared)) for name in ("target", "residual"))
            z = target.sample()
            centres = torch.eye(2, z.shape[1], device=z.device)  # the priors' means are orthogonal
            penalty = self.prior * (target.divergence(centres[0]) + residual.divergence(centres[1]))
            penalty = penalty + self.weight * from_uniform(net["predictor"](z))
            growth = self.growth ** (batch.epoch / task.schedule.epochs)
            yield Move(batch.task_loss(net["task"](z)) + growth * penalty, (*ENCODER, "task"))

            z = Gaussian.of(net["residual"](shared.detach())).sample()
            yield Move(cross_entropy(net["predictor"](z), batch.a), ("residual", "predictor"))

        return moves

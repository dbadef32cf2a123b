"""ODR: orthogonal disentangled representations (Sarhan et al. 2020)."""

from collections.abc import Iterator

import torch
from pydantic import Field
from torch import nn

from attrveil.methods.shared.base import Task
from attrveil.methods.shared.sanitising import from_uniform
from attrveil.methods.shared.two_streams import ENCODER, Gaussian, TwoStream
from attrveil.training.game import Batch, Move, Moves, cross_entropy


class Odr(TwoStream):
    helpers = ("task", "predictor")

    weight: float = Field(1, ge=0, alias="lambda", description="First weight of the entropy term")
    prior: float = Field(0.01, ge=0, description="First weight of the divergence from the priors")
    growth: float = Field(2, ge=1, description="By which both grow over the whole training")

    def objective(self, task: Task, seed: int) -> Moves:
        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            shared = net["trunk"](batch.x)
            target, residual = (Gaussian.of(net[name](shared)) for name in ("target", "residual"))
            z = target.sample()
            centres = torch.eye(2, z.shape[1], device=z.device)  # orthogonal
            penalty = self.prior * (target.divergence(centres[0]) + residual.divergence(centres[1]))
            penalty = penalty + self.weight * from_uniform(net["predictor"](z))
            growth = self.growth ** (batch.epoch / task.schedule.epochs)
            yield Move(
                cross_entropy(net["task"](z), batch.y) + growth * penalty, (*ENCODER, "task")
            )

            z = Gaussian.of(net["residual"](shared.detach())).sample()
            yield Move(cross_entropy(net["predictor"](z), batch.a), ("residual", "predictor"))

        return moves

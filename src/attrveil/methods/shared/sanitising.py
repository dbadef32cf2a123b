"""The six-player game of the focal paper, Eq. 1, for any measure of the adversary's knowledge."""

import math
from collections.abc import Callable, Iterator

from pydantic import Field
from torch import Tensor, nn, stack

from attrveil.methods.shared.base import Task
from attrveil.methods.shared.two_streams import ENCODER, TwoStream, encode, negative_elbo
from attrveil.training.game import Batch, Move, Moves, cross_entropy, entropy, scaled_gradient

# From the adversary's logits, the batch and the predictor's logits to a loss for each row.
Sanitiser = Callable[[Tensor, Batch, Tensor], Tensor]


def from_uniform(logits: Tensor, multilabel: bool = False) -> Tensor:
    """KL(softmax ‖ uniform); for multi-label targets, the mean over the labels."""
    if not multilabel:
        return math.log(logits.shape[1]) - entropy(logits)
    return from_uniform(stack([logits, 0 * logits], dim=1)).mean(dim=1)


class Sanitising(TwoStream):
    helpers = ("decoder", "task", "predictor", "adversary", "task adversary")
    analysed = True

    elbo: float = Field(1, ge=0, description="Weight of the ELBO: the paper's λ")
    alpha: float = Field(1, ge=0, description="Weight of both predictors' losses on the encoder")
    beta: float = Field(1, ge=0, description="Weight of both sanitising terms")

    def sanitiser(self, task: Task, seed: int) -> Sanitiser:
        raise NotImplementedError

    def objective(self, task: Task, seed: int) -> Moves:
        sanitiser = self.sanitiser(task, seed)

        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            target, residual = encode(net, batch.x)
            z_tar, z_res = target.sample(), residual.sample()
            divergence = target.divergence() + residual.divergence()
            loss = self.elbo * negative_elbo(net, batch.x, (z_tar, z_res), divergence)

            # At α = 0 the predictors still learn, so that the release has a task accuracy.
            scores = net["predictor"](scaled_gradient(z_res, self.alpha))
            loss = loss + cross_entropy(scores, batch.a)
            loss = loss + cross_entropy(net["task"](scaled_gradient(z_tar, self.alpha)), batch.y)
            if beta := self.beta * task.setup.ramp(batch.epoch):
                loss = loss + beta * sanitiser(net["adversary"](z_tar), batch, scores.detach())
                loss = loss + beta * from_uniform(net["task adversary"](z_res), batch.y.ndim > 1)
            yield Move(loss, (*ENCODER, "decoder", "task", "predictor"))

            loss = cross_entropy(net["adversary"](z_tar.detach()), batch.a)
            loss = loss + cross_entropy(net["task adversary"](z_res.detach()), batch.y)
            yield Move(loss, ("adversary", "task adversary"))

        return moves

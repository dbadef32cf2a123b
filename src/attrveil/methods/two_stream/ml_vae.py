"""ML-VAE (Bouchacourt et al. 2018): rows of one class share a content code, and the rest is style.

The style is the target stream, and is released. The encoder never sees the target.
"""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import Tensor, nn, torch
from attrveil.methods.two_stream.base import ENCODER, TwoStream
from attrveil.methods.two_stream.gaussian import Gaussian, decode, encode, squared_error
from attrveil.methods.two_stream.grouped import heads_move
from attrveil.training.descent import Descent, GroupedDescent
from attrveil.training.game import Batch, Move


def pooled(rows: Gaussian, together: Tensor) -> Gaussian:
    """For each row, the product of the Gaussians of the rows that `together` marks."""
    precision = (-rows.log_variance).exp()
    total = together @ precision
    return Gaussian(together @ (precision * rows.mean) / total, -total.log())


class MlVae(TwoStream):
    helpers = ("decoder", "task", "adversary")

    group: int = Field(10, ge=2, description="Rows of one class that go into a batch together")
    style: float = Field(1, ge=0, description="Weight of the style's divergence from its prior")

    def descent(self) -> Descent:
        return GroupedDescent(self.group)

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        style, own = encode(net, batch.x)
        together = (batch.a[:, None] == batch.a).float()
        content, z = pooled(own, together), style.sample()
        shared = content.sample()[torch.argmax(together, dim=1)]  # one draw a class
        class_rows = together.sum(dim=1)  # a class's divergence is shared among its rows
        divergence = self.style * style.divergence() + content.divergence() / class_rows
        loss = squared_error(decode(net, z, shared), batch.x) / 2
        yield Move(loss + divergence / batch.x[0].numel(), (*ENCODER, "decoder"))
        yield heads_move(net, batch, z)

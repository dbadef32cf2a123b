"""The cycle-consistent VAE (Harsh Jha et al. 2018): a style must survive a change of class."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn, torch
from attrveil.methods.two_stream.base import ENCODER
from attrveil.methods.two_stream.gaussian import decode, encode, means, squared_error
from attrveil.methods.two_stream.grouped import Paired, heads_move, partners, strangers
from attrveil.training.game import Batch, Move


class CycleVae(Paired):
    release_choices = ("sample", "mean")

    style: float = Field(3, ge=0, description="Weight of the style's KL, for each input")
    cycle: float = Field(10, ge=0, description="Weight of the reverse cycle")

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        style, of_class = encode(net, batch.x)
        z, codes = style.sample(), of_class.mean
        loss = 2 * squared_error(decode(net, z, codes[partners(batch.a)]), batch.x)
        loss = loss + self.style * style.divergence() / batch.x[0].numel()

        with torch.no_grad():  # the reverse cycle trains only the encoder
            drawn, classes = torch.randn_like(z), torch.cat([codes, codes[strangers(batch.a)]])
            decoded = decode(net, drawn.repeat(2, 1), classes).view(-1, *batch.x.shape[1:])
        first, second = means(net, decoded)[0].chunk(2)
        loss = loss + self.cycle * (first - second).abs().mean(dim=1)
        yield Move(loss, (*ENCODER, "decoder"))
        yield heads_move(net, batch, z)

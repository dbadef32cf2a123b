"""D²AE (Liu et al. 2018): one branch distils the class, and the other, released, dispels it."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn, torch
from attrveil.methods.two_stream.base import ENCODER, TwoStream
from attrveil.methods.two_stream.gaussian import decode, means, squared_error
from attrveil.methods.two_stream.grouped import heads_move
from attrveil.training.game import Batch, Move, cross_entropy


class D2ae(TwoStream):
    release_choices = ()
    helpers = ("decoder", "task", "predictor", "adversary")

    weight: float = Field(0.1, ge=0, alias="lambda", description="Weight of the confusion")
    reconstruction: float = Field(1.5, ge=0, description="Weight of each mean squared error")

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        clean = dispelled, distilled = means(net, batch.x)
        perturbed = (z + torch.randn_like(z) * z.detach().std(dim=0) for z in clean)
        errors = sum(squared_error(decode(net, *z), batch.x) for z in (clean, perturbed))
        confusion = -net["adversary"](dispelled).log_softmax(dim=1).mean(dim=1)
        loss = cross_entropy(net["predictor"](distilled), batch.a)
        loss = loss + self.weight * confusion + self.reconstruction * errors
        yield Move(loss, (*ENCODER, "decoder", "predictor"))
        yield heads_move(net, batch, dispelled)

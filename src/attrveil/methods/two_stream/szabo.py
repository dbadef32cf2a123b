"""Szabó et al. 2018: swap class codes within a class, and make mixes across classes look real."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import nn
from attrveil.methods.base import Task
from attrveil.methods.two_stream.base import ENCODER
from attrveil.methods.two_stream.gaussian import decode, means, squared_error
from attrveil.methods.two_stream.grouped import (
    Paired,
    discriminator_move,
    heads_move,
    pair_logits,
    partners,
    strangers,
)
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.networks.blueprints import Blueprint, Chain, Mlp
from attrveil.training.game import Batch, Move


class Szabo(Paired):
    weight: float = Field(0.01, ge=0, alias="lambda", description="Weight of the GAN's term")

    def players(self, task: Task) -> dict[str, Blueprint]:
        trunk = stream_recipe(task.recipe).trunk((2 * task.shape[0], *task.shape[1:]))
        return super().players(task) | {
            "discriminator": Chain((trunk, Mlp((trunk.width,), outputs=1)))
        }

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        x, (own, of_class), partner = batch.x, means(net, batch.x), partners(batch.a)
        loss = squared_error(decode(net, own, of_class[partner]), x)
        # If a stranger's own code held their class, this would not pass for the row's class.
        mixed = decode(net, own[strangers(batch.a)], of_class).view_as(x)
        _, seems_real = pair_logits(net["discriminator"], x, x[partner], mixed)
        yield Move(loss + self.weight * nn.functional.softplus(-seems_real), (*ENCODER, "decoder"))
        yield discriminator_move(net, x, x[partner], mixed)
        yield heads_move(net, batch, own)

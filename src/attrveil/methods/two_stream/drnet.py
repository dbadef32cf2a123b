"""DrNet (Denton and Birodkar 2017): no one should tell whether two poses are of one class."""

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
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.training.game import Batch, Move


class DrNet(Paired):
    weight: float = Field(0.1, ge=0, alias="lambda", description="Weight of the adversarial term")
    similarity: float = Field(1, ge=0, description="Weight of the distance between content codes")

    def players(self, task: Task) -> dict[str, Blueprint]:
        latent = stream_recipe(task.recipe).streams.latent
        return super().players(task) | {"discriminator": Mlp((2 * latent,), (100, 100), 1)}

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        (pose, content), partner = means(net, batch.x), partners(batch.a)
        poses = pose, pose[partner].detach(), pose[strangers(batch.a)].detach()
        same, _ = pair_logits(net["discriminator"], *poses)
        loss = squared_error(decode(net, pose, content[partner]), batch.x)
        loss = loss + self.similarity * squared_error(content, content[partner].detach())
        # This is least where the discriminator says one half.
        certainty = nn.functional.softplus(same) + nn.functional.softplus(-same)
        loss = loss + self.weight * certainty / 2
        yield Move(loss, (*ENCODER, "decoder"))
        yield discriminator_move(net, *poses)
        yield heads_move(net, batch, pose)

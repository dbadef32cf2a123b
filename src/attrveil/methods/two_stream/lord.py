"""LORD (Gabbay and Hoshen 2020): optimise the codes themselves, then teach encoders to find them.

There is no adversary. A row's own code is noisy and costly, so its class goes into the shared one.
"""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from attrveil.core.late import Tensor, nn, torch
from attrveil.methods.base import Task
from attrveil.methods.two_stream.base import ENCODER, TwoStream
from attrveil.methods.two_stream.gaussian import decode, means, squared_error
from attrveil.methods.two_stream.grouped import heads_move
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.networks.two_stream import CodeTable
from attrveil.training.device import best_device
from attrveil.training.game import Batch, Game, Move, Moves
from attrveil.training.loop import Entry, train_models

CODE_WEIGHT = 10  # of the encoders' errors on the codes, against the reconstruction's


class Lord(TwoStream):
    release_choices = ()
    helpers = ("task", "adversary")

    noise: float = Field(1, ge=0, description="Standard deviation of the noise on a row's code")
    decay: float = Field(0.001, ge=0, description="Weight of the squared length of a row's code")

    def code_loss(self, net: nn.ModuleDict, batch: Batch) -> Tensor:
        own = net["rows"](batch.places)
        decoded = decode(net, own + self.noise * torch.randn_like(own), net["classes"](batch.a))
        return squared_error(decoded, batch.x) + self.decay * own.square().sum(dim=1)

    def optimised_codes(self, task: Task, seed: int) -> nn.ModuleDict:
        """A code for each training row and each class, with their decoder."""
        recipe = stream_recipe(task.recipe)
        players = {
            "rows": CodeTable(len(task.train), recipe.streams.latent),
            "classes": CodeTable(task.classes, recipe.streams.latent),
            "decoder": recipe.decoder(task.shape),
        }

        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            yield Move(self.code_loss(net, batch), tuple(players))

        # Other rows have no codes, so there is nothing to validate on, and the last epoch is kept.
        schedule = task.schedule.model_copy(update={"augment": False})
        game = Game(
            players, moves, lambda *both: -self.code_loss(*both), first_kept=schedule.epochs
        )
        entry = Entry(seed, task.train, task.train.take(slice(512)))
        [result] = train_models(game, [entry], schedule, checkpoint=task.checkpoint("codes"))
        return result.net.to(best_device()).requires_grad_(False)

    def objective(self, task: Task, seed: int) -> Moves:
        codes = self.optimised_codes(task, seed)

        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            own, of_class = means(net, batch.x)
            loss = squared_error(own, codes["rows"](batch.places))
            loss = CODE_WEIGHT * (loss + squared_error(of_class, codes["classes"](batch.a)))
            yield Move(loss + squared_error(decode(codes, own, of_class), batch.x), ENCODER)
            yield heads_move(net, batch, own)

        return moves

"""The fit that the two-stream methods share. Each supplies its objective."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

from attrveil.core.late import Tensor, nn
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import GaussianSample, Network, Slice, Stage
from attrveil.encoders.vectors import Vectors
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import released_rows, with_better_head, with_record
from attrveil.methods.kept_epoch import Map, under_leak
from attrveil.methods.two_stream.gaussian import Gaussian
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.methods.two_stream.watching import WATCHED, latent_use, watch
from attrveil.networks.blueprints import Blueprint
from attrveil.networks.two_stream import TwoStreams
from attrveil.training.descent import Descent
from attrveil.training.game import Batch, Game, Move, Moves
from attrveil.training.loop import Entry, train_models

ENCODER = ("trunk", "target", "residual")
# From the target stream's output to each release.
DRAWS: dict[str, Map] = {
    "sample": lambda output: Gaussian.of(output).sample(),
    **dict.fromkeys(["mean", "plain"], lambda output: Gaussian.of(output).mean),
}


class TwoStream(Method):
    """The players are the three of `ENCODER`, and those of the following that `helpers` names.

    "task" reads the target from z_tar, and "predictor" the attribute from z_res. "adversary" reads
    the attribute from z_tar, and "task adversary" the target from z_res. "decoder" reads both.
    """

    release_choices: ClassVar[tuple[str, ...]] = ("sample", "mean")  # none if z_tar is not random
    helpers: ClassVar[tuple[str, ...]]

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        raise NotImplementedError

    def objective(self, task: Task, seed: int) -> Moves:
        """A method whose moves depend on the task gives them here, and needs no `moves`."""
        return self.moves

    def descent(self) -> Descent:
        return Descent()

    def players(self, task: Task) -> dict[str, Blueprint]:
        recipe = stream_recipe(task.recipe)
        trunk, latent = recipe.trunk(task.shape), recipe.streams.latent
        stream = recipe.stream(trunk.width, 2 * latent)  # means and log variances
        helpers = {
            "decoder": recipe.decoder(task.shape),
            "task": recipe.classifier(latent, task.targets),
            "task adversary": recipe.classifier(latent, task.targets),
            "predictor": recipe.classifier(latent, task.classes),
            "adversary": recipe.classifier(latent, task.classes),
        }
        players = {"trunk": trunk, "target": stream, "residual": stream}
        return players | {name: helpers[name] for name in self.helpers}

    def fit_one(self, task: Task, seed: int) -> Encoder:
        players, recipe = self.players(task), stream_recipe(task.recipe)
        adversary = "adversary" if "adversary" in players else "predictor"
        game = Game(
            players,
            self.objective(task, seed),
            _task_merit,
            type(task.target),
            # The most accurate epoch of all is usually one before the sanitising, which leaks.
            first_kept=recipe.streams.settled,
            watched=WATCHED + recipe.probe_names,
            watch=partial(watch, task, seed, adversary),
        )
        releases = {name: DRAWS[name] for name in self.release_choices or ["plain"]}
        game = under_leak(game, task, _target_stream, releases, adversary)
        entries = [Entry(seed, task.train, task.validation)]
        checkpoint = task.checkpoint("game")
        [result] = train_models(game, entries, task.schedule, self.descent(), checkpoint)
        encoder = with_record(self._encoder(task, seed, result.net), result.curve, result.watched)
        facts = latent_use(result.net, task.validation) if self.release_choices else {}
        return replace(encoder, facts=facts)

    def _encoder(self, task: Task, seed: int, net: nn.ModuleDict) -> Encoder:
        from attrveil.networks.layers import Forked

        players = self.players(task)
        forked = Forked(*(net[name] for name in ENCODER))
        trunk = Network.of(TwoStreams(players["trunk"], players["target"]), forked)
        frozen = {name: (Network.of(players[name], net[name]),) for name in self.helpers}
        adversary = frozen.get("adversary") or frozen["predictor"]
        latent = stream_recipe(task.recipe).streams.latent
        features = released_rows(task, seed, trunk)

        def release(stage: Stage) -> Vectors:
            own = Vectors(frozen["task"], adversary, task.target.multilabel, (stage,))
            return with_better_head(own, players["task"], features, task)

        releases = {"mean" if self.release_choices else "plain": release(Slice(0, latent))}
        if self.release_choices:
            releases["sample"] = release(GaussianSample(latent))
        return Encoder(
            trunk=(trunk,),
            releases={**releases},
            views={
                "target": (Slice(0, latent),),
                "residual": (Slice(2 * latent, 3 * latent),),
                "adversary": adversary,
                "decoder": frozen.get("decoder", ()),
            },
        )


def _target_stream(net: nn.ModuleDict, x: Tensor) -> Tensor:
    return net["target"](net["trunk"](x))


def _task_merit(net: nn.ModuleDict, batch: Batch) -> Tensor:
    z_tar = Gaussian.of(_target_stream(net, batch.x)).mean
    return batch.task_merit(net["task"](z_tar))

"""The fit that the adversarial methods share. Each supplies only its objective."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from attrveil.core.late import Tensor, nn, torch
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Network
from attrveil.encoders.vectors import Vectors
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import released_rows, with_better_head, with_record
from attrveil.methods.kept_epoch import under_leak
from attrveil.methods.two_stream.recipe import StreamRecipe
from attrveil.networks.blueprints import Blueprint
from attrveil.training.game import Batch, Game, Move, Moves, cross_entropy
from attrveil.training.loop import Entry, train_models


class Adversarial(Method):
    has_adversary: ClassVar[bool] = True  # otherwise the leak has no say in the kept epoch

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        """The objective. `net` has the `players`."""
        raise NotImplementedError

    def players(self, task: Task) -> dict[str, Blueprint]:
        """The networks, by name. A method may add others to these three."""
        f = task.recipe.extractor(task.shape)
        return {
            "encoder": f,
            "task": task.recipe.head(f.width, task.targets),
            "adversary": task.recipe.head(f.width, task.classes),
        }

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return self._play(task, self.moves, [Entry(s, task.train, task.validation) for s in seeds])

    def fit_weights(
        self, task: Task, seeds: Sequence[int], weights: Sequence[float]
    ) -> list[Encoder]:
        def moves(net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
            return self.model_copy(update={"weight": batch.weights}).moves(net, batch)

        pairs = zip(seeds, weights, strict=True)
        return self._play(task, moves, [Entry(s, task.train, task.validation, w) for s, w in pairs])

    def _play(self, task: Task, moves: Moves, entries: list[Entry]) -> list[Encoder]:
        players = self.players(task)

        def encoder_of(net: nn.ModuleDict, seed: int) -> Encoder:
            frozen = {name: Network.of(players[name], net[name]) for name in players}
            release = Vectors((frozen["task"],), (frozen["adversary"],), task.target.multilabel)
            # A rival of the two-stream methods must get the fresh head that they get. Elsewhere
            # the trained head stays, since the trade-offs paper's figures are of that one.
            if isinstance(task.recipe, StreamRecipe):
                features = released_rows(task, seed, frozen["encoder"])
                release = with_better_head(release, players["task"], features, task)
            return Encoder((frozen["encoder"],), {"plain": release})

        game = Game(players, moves, _task_merit, type(task.target))
        if self.has_adversary:
            game = under_leak(game, task, lambda net, x: net["encoder"](x), {"plain": lambda z: z})
        results = train_models(game, entries, task.schedule, None, task.checkpoint("game"))
        return [
            with_record(encoder_of(one.net, entry.seed), one.curve, one.watched)
            for entry, one in zip(entries, results, strict=True)
        ]


def _task_merit(net: nn.ModuleDict, batch: Batch) -> Tensor:
    return batch.task_merit(net["task"](net["encoder"](batch.x)))


def adversary_move(net: nn.ModuleDict, batch: Batch, player: str = "adversary") -> Move:
    """An adversary's own step, against the encoder as it now stands."""
    with torch.no_grad():
        z = net["encoder"](batch.x)
    return Move(cross_entropy(net[player](z), batch.a), (player,))

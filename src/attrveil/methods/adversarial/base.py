"""The fit that the adversarial methods share. Each supplies only its objective."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from attrveil.core.late import Tensor, nn, torch
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Network
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import plain_encoder, with_record
from attrveil.methods.kept_epoch import under_leak
from attrveil.training.game import Batch, Game, Move, cross_entropy
from attrveil.training.loop import Entry, train_models


class Adversarial(Method):
    protects: ClassVar[bool] = True  # otherwise the leak has no say in the kept epoch

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        """The objective. `net` has the players "encoder", "task" and "adversary"."""
        raise NotImplementedError

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        f = task.recipe.extractor(task.shape)
        players = {
            "encoder": f,
            "task": task.recipe.head(f.width, task.targets),
            "adversary": task.recipe.head(f.width, task.classes),
        }

        def encoder_of(net: nn.ModuleDict) -> Encoder:
            frozen = {name: Network.of(players[name], net[name]) for name in players}
            return plain_encoder(task, frozen["encoder"], (frozen["task"],), frozen["adversary"])

        game = Game(players, self.moves, _task_merit, type(task.target))
        if self.protects:
            game = under_leak(game, task, encoder_of, ["plain"])
        entries = [Entry(seed, task.train, task.validation) for seed in seeds]
        results = train_models(game, entries, task.schedule, None, task.checkpoint("game"))
        return [with_record(encoder_of(result.net), result) for result in results]


def _task_merit(net: nn.ModuleDict, batch: Batch) -> Tensor:
    return batch.task_merit(net["task"](net["encoder"](batch.x)))


def adversary_move(net: nn.ModuleDict, batch: Batch) -> Move:
    """The adversary's own step, against the encoder as it now stands."""
    with torch.no_grad():
        z = net["encoder"](batch.x)
    return Move(cross_entropy(net["adversary"](z), batch.a), ("adversary",))

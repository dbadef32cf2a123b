"""Methods that train an encoder f, a task head h and an adversary together."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Vectors
from attrveil.encoders.stages import Network
from attrveil.methods.shared.base import Method, Task
from attrveil.training.game import Batch, Game, Move, correct, cross_entropy
from attrveil.training.loop import Entry, train


class Adversarial(Method):
    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        """The objective. `net` has the players "encoder", "task" and "adversary"."""
        raise NotImplementedError

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        f = task.extractor()
        players = {
            "encoder": f,
            "task": task.head(f.width, task.targets),
            "adversary": task.head(f.width, task.classes),
        }
        game = Game(players, self.moves, _task_accuracy)
        entries = [Entry(seed, task.train, task.validation) for seed in seeds]
        encoders = []
        for result in train(game, entries, task.schedule, checkpoint=task.checkpoint("game")):
            trunk, head, adversary = ((Network.of(b, result.net[n]),) for n, b in players.items())
            encoders.append(
                Encoder(
                    trunk,
                    {"plain": Vectors(head, adversary, task.labels.multilabel)},
                    status="diverged" if result.diverged else "ok",
                    diagnostics={"validation_accuracy": result.curve},
                )
            )
        return encoders


def _task_accuracy(net: nn.ModuleDict, batch: Batch) -> Tensor:
    return correct(net["task"](net["encoder"](batch.x)), batch.y)


def adversary_move(net: nn.ModuleDict, batch: Batch) -> Move:
    """The adversary's own step, against the encoder as it now stands."""
    with torch.no_grad():
        z = net["encoder"](batch.x)
    return Move(cross_entropy(net["adversary"](z), batch.a), ("adversary",))

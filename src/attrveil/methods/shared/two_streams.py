"""Methods that encode a row as two Gaussians, z_tar and z_res, and release the first."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from attrveil.data.dataset import Split
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Vectors, is_usable
from attrveil.encoders.stages import Columns, GaussianSample, Network, Stage
from attrveil.evaluation.probes import Probes
from attrveil.methods.shared.base import Method, Task
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.networks.focal import Forked, ImageDecoder, ImageTrunk, TwoStreams
from attrveil.training.descent import Descent
from attrveil.training.game import Batch, Game, Moves, correct
from attrveil.training.inference import apply
from attrveil.training.loop import Entry, train

ENCODER = ("trunk", "target", "residual")
WATCHED = ("adversary_accuracy", "predictor_accuracy", "normal_probe", "strong_probe")


class Gaussian(NamedTuple):
    mean: Tensor
    log_variance: Tensor

    @classmethod
    def of(cls, output: Tensor) -> "Gaussian":
        mean, log_variance = output.chunk(2, dim=1)
        return cls(mean, log_variance.clamp(*GaussianSample.LIMITS))

    def sample(self) -> Tensor:
        return self.mean + torch.randn_like(self.mean) * (self.log_variance / 2).exp()

    def divergence(self, centre: Tensor | float = 0) -> Tensor:
        """KL to the unit Gaussian at `centre`."""
        terms = (self.mean - centre).square() + self.log_variance.exp() - 1 - self.log_variance
        return terms.sum(dim=1) / 2


def encode(net: nn.ModuleDict, x: Tensor) -> tuple[Gaussian, Gaussian]:
    shared = net["trunk"](x)
    return Gaussian.of(net["target"](shared)), Gaussian.of(net["residual"](shared))


def negative_elbo(net: nn.ModuleDict, x: Tensor, z: Sequence[Tensor], divergence: Tensor) -> Tensor:
    """With a Gaussian likelihood of variance 1, divided by the number of inputs."""
    errors = net["decoder"](torch.cat([*z], dim=1)).flatten(1) - x.flatten(1)
    return (errors.square().sum(dim=1) / 2 + divergence) / errors.shape[1]


class TwoStream(Method):
    """The players are those of `ENCODER`, and of these whichever `helpers` names.

    "task" reads the target from z_tar, and "predictor" the attribute from z_res. "adversary" reads
    the attribute from z_tar, and "task adversary" the target from z_res. "decoder" reads both.
    """

    helpers: ClassVar[tuple[str, ...]]

    def objective(self, task: Task, seed: int) -> Moves:
        raise NotImplementedError

    def descent(self) -> Descent:
        return Descent()

    def players(self, task: Task) -> dict[str, Blueprint]:
        trunk, latent = task.trunk(), task.setup.latent
        stream = task.stream(trunk.width, 2 * latent)
        decoder: Blueprint = Mlp((2 * latent,), task.hidden[::-1], task.train.x[0].size)
        if isinstance(trunk, ImageTrunk):
            decoder = ImageDecoder(2 * latent, trunk)
        of_target, of_class = (task.classifier(latent, n) for n in (task.targets, task.classes))
        helpers = {
            "decoder": decoder,
            **dict.fromkeys(("task", "task adversary"), of_target),
            **dict.fromkeys(("predictor", "adversary"), of_class),
        }
        players = {"trunk": trunk, "target": stream, "residual": stream}
        return players | {name: helpers[name] for name in self.helpers}

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return [self._fit_one(task, seed) for seed in seeds]

    def _fit_one(self, task: Task, seed: int) -> Encoder:
        players, latent = self.players(task), task.setup.latent
        game = Game(
            players,
            self.objective(task, seed),
            _task_accuracy,
            # The best epoch of all is usually one before the sanitising, which leaks.
            first_kept=task.setup.settled,
            watched=WATCHED,
            watch=partial(_watch, task, seed),
        )
        entry = Entry(seed, task.train, task.validation)
        [result] = train(game, [entry], task.schedule, self.descent(), task.checkpoint("game"))
        frozen = {name: (Network.of(players[name], result.net[name]),) for name in self.helpers}
        adversary = frozen.get("adversary") or frozen["predictor"]

        def release(stage: Stage) -> Vectors:
            return Vectors(frozen["task"], adversary, task.labels.multilabel, (stage,))

        views: dict[str, tuple[Stage, ...]] = {
            "target": (Columns(0, latent),),
            "residual": (Columns(2 * latent, 3 * latent),),
            "adversary": adversary,
            "decoder": frozen.get("decoder", ()),
        }
        return Encoder(
            (Network.of(TwoStreams(players["trunk"], players["target"]), _forked(result.net)),),
            {"mean": release(Columns(0, latent)), "sample": release(GaussianSample(latent))},
            status="diverged" if result.diverged else "ok",
            diagnostics={"validation_accuracy": result.curve, **result.watched},
            views=views,
        )


def _forked(net: nn.ModuleDict) -> Forked:
    return Forked(*(net[name] for name in ENCODER))


def _task_accuracy(net: nn.ModuleDict, batch: Batch) -> Tensor:
    return correct(net["task"](Gaussian.of(net["target"](net["trunk"](batch.x))).mean), batch.y)


def _watch(task: Task, seed: int, net: nn.ModuleDict, epoch: int) -> dict[str, float]:
    """Accuracies on the validation rows, from the streams' means."""

    def means(split: Split) -> tuple[Split, Split]:
        z_tar, _, z_res, _ = np.split(apply(_forked(net), split.x), 4, axis=1)
        return split._replace(x=z_tar), split._replace(x=z_res)

    def accuracy(classifier: nn.Module, split: Split) -> float:
        return float(np.mean(apply(nn.Sequential(classifier, _Best()), split.x) == split.a))

    target, residual = means(task.validation)
    found = {
        "adversary_accuracy": accuracy(
            net["adversary" if "adversary" in net else "predictor"], target
        )
    }
    if "predictor" in net:
        found["predictor_accuracy"] = accuracy(net["predictor"], residual)
    every = task.setup.probe_every
    if every and (epoch + 1) % every == 0 and is_usable(target.x):
        examples, probes = means(task.train)[0], Probes(task.setup.dropout, task.setup.probe_epochs)
        for name in ("normal", "strong"):
            probe = probes.fit(
                (examples.x, examples.a), (target.x, target.a), task.classes, seed, name == "strong"
            )
            found[f"{name}_probe"] = accuracy(probe, target)
    return found


class _Best(nn.Module):
    """Spares a table of all rows by all classes."""

    def forward(self, logits: Tensor) -> Tensor:
        return logits.argmax(dim=1)

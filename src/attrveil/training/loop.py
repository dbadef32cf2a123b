"""The one training loop.

A block is the models of several seeds. They train as one stacked network wherever that gives each
the result that it would get alone, and in turn otherwise.
"""

from __future__ import annotations

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from attrveil.core.arrays import is_image
from attrveil.core.dataset import Split
from attrveil.core.late import Tensor, nn, torch
from attrveil.core.progress import counted
from attrveil.core.randomness import draw_seed, stream
from attrveil.networks.stacked import can_stack, stack, unstack
from attrveil.training.checkpoint import Checkpoint
from attrveil.training.descent import Descent
from attrveil.training.device import best_device, tf32
from attrveil.training.game import Game, Progress
from attrveil.training.optimiser import Optimiser
from attrveil.training.rows import DeviceRows, augmented
from attrveil.training.schedule import Schedule
from attrveil.training.stopwatch import timed_epoch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One model of a block: its seed, its data and any λ."""

    seed: int
    train: Split
    validation: Split
    weight: float = 1.0


@dataclass(frozen=True)
class Trained:
    net: nn.ModuleDict  # at its best epoch, on the CPU
    curve: np.ndarray  # each epoch's mean merit on validation rows; NaN if the weights diverged
    steps: int
    watched: dict[str, np.ndarray]  # what the game watched, by epoch; NaN where it did not look


def train_models(
    game: Game,
    entries: Sequence[Entry],
    schedule: Schedule,
    descent: Descent | None = None,
    checkpoint: Path | None = None,
) -> list[Trained]:
    """Train a model for each entry. `checkpoint` is a folder for this call alone."""
    models = [_initial_model(game, entry.seed) for entry in entries]
    if len(entries) > 1 and (schedule.augment or not _independent(game, models, entries)):
        return [train_models(game, [entry], schedule, descent, checkpoint)[0] for entry in entries]

    block = _Block(game, models, entries, schedule, descent or Descent())
    members = repr([(entry.seed, entry.weight) for entry in entries]).encode()
    name = f"{entries[0].seed}-{zlib.crc32(members):08x}.npz"
    saved = Checkpoint(checkpoint / name, block.state) if checkpoint else None
    if saved:
        saved.restore()
    if first := int(block.epochs_done):
        log.info("resuming after epoch %d", first)
    training = object()
    for epoch in range(first, schedule.epochs):
        rate = schedule.next_rate(block.curves[0, :epoch].tolist())
        if not rate:
            break
        with timed_epoch(training), tf32(block.descent.takes_tf32):
            block.descend(epoch, rate)
            merits = block.validate(epoch)
        block.watch(epoch)
        block.keep_if_best(epoch)
        if saved:
            saved.save_if_due()
            done, total = epoch + 1, schedule.epochs
            message = "epoch %d/%d, validation %s"
            log.info(message, done, total, merits.round(4), extra=counted(done, total))
    if saved and block.epochs_done > first:  # the job may yet be stopped in what follows
        saved.save()

    for index, model in enumerate(models):
        model.load_state_dict(unstack(block.best, index) if block.stacked else block.best)
    done = int(block.epochs_done)
    watched = dict(zip(game.watched, block.watched[:, :done].numpy(), strict=True))
    return [
        Trained(model.cpu().eval(), curve, int(block.steps), watched)
        for model, curve in zip(models, block.curves[:, :done].numpy(), strict=True)
    ]


def _initial_model(game: Game, seed: int) -> nn.ModuleDict:
    from attrveil.networks.layers import Players

    torch.manual_seed(draw_seed(stream(seed, "weights")))
    return Players({name: blueprint.build() for name, blueprint in game.players.items()})


def _independent(game: Game, models: list[nn.ModuleDict], entries: Sequence[Entry]) -> bool:
    """Whether a model's losses are the same in a stack as alone.

    They differ if the objective draws random numbers or uses statistics of the batch.
    """
    if game.watch or not can_stack(models[0]):
        return False
    size = min(32, len(entries[0].train.x) // 2)
    rows = DeviceRows([entries[0].train], torch.device("cpu"), game.target)
    alone = game.moves(models[0], rows.take(torch.arange(size)))
    together = game.moves(stack(models[:2]), rows.take(torch.arange(2 * size)))
    return all(
        one.loss.shape == (size,) and torch.allclose(one.loss, two.loss[:size], atol=1e-6)
        for one, two in zip(alone, together, strict=True)
    )


class _Block:
    """The state of the models that are in training together."""

    def __init__(
        self,
        game: Game,
        models: list[nn.ModuleDict],
        entries: Sequence[Entry],
        schedule: Schedule,
        descent: Descent,
    ) -> None:
        self.game, self.schedule, self.descent = game, schedule, descent
        self.seeds = [entry.seed for entry in entries]
        device = best_device()
        self.train = DeviceRows([entry.train for entry in entries], device, game.target)
        self.validation = DeviceRows([entry.validation for entry in entries], device, game.target)
        self.lambdas = torch.tensor([entry.weight for entry in entries], device=device)
        self.stacked = can_stack(models[0]) and not game.watch
        self.net = (stack(models) if self.stacked else models[0]).to(device)
        optimisers = {player: Optimiser(player, schedule) for player in self.net.values()}
        self.team = cache(lambda names: Optimiser.joined([optimisers[self.net[n]] for n in names]))

        self.weights = self.net.state_dict()
        self.best = {name: value.clone() for name, value in self.weights.items()}
        self.curves = torch.full((len(models), schedule.epochs), torch.nan, dtype=torch.float64)
        self.watched = torch.full((len(game.watched), schedule.epochs), torch.nan)
        self.epochs_done, self.steps = torch.tensor(0), torch.tensor(0)
        self.state: dict[str, Tensor] = {
            "epochs": self.epochs_done,
            "steps": self.steps,
            "curves": self.curves,
            "watched": self.watched,
            **{f"weights.{name}": value for name, value in self.weights.items()},
            **{f"best.{name}": value for name, value in self.best.items()},
            **{
                f"{kind}.{player}.{index}": value
                for player, optimiser in zip(self.net, optimisers.values(), strict=True)
                for kind, values in optimiser.state.items()
                for index, value in enumerate(values)
            },
        }

    def descend(self, epoch: int, rate: float) -> None:
        self.net.train()
        torch.manual_seed(draw_seed(stream(self.seeds[0], "layers", epoch)))
        rngs = [stream(seed, "batches", epoch) for seed in self.seeds]
        steps, lambdas = 0, cache(self.lambdas.repeat_interleave)
        for batch in self.descent.batches(self.net, self.train, self.schedule.batch_size, rngs):
            if self.schedule.augment and is_image(batch.x.shape[1:]):
                batch = replace(batch, x=augmented(batch.x))
            batch = replace(batch, epoch=epoch, weights=lambdas(len(batch.a) // len(self.seeds)))
            for loss, players in self.game.moves(self.net, batch):
                if loss.shape not in (batch.a.shape, ()):
                    shape = tuple(loss.shape)
                    raise ValueError(f"a move needs one loss a row, or one in all, not {shape}")
                optimiser = self.team(tuple(players))
                gradients = self.descent.gradients(loss.expand_as(batch.a), optimiser.parameters)
                with torch.no_grad():
                    optimiser.step(gradients, rate)
            steps += 1
        self.steps += steps
        self.epochs_done += 1

    def watch(self, epoch: int) -> None:
        if self.game.watch:
            now = Progress(self.net, epoch, (self.train, self.validation))
            for name, figure in self.game.watch(now).items():
                self.watched[self.game.watched.index(name), epoch] = figure

    def validate(self, epoch: int) -> np.ndarray:
        """Each seed's mean merit."""
        self.net.eval()
        seeds, rows = len(self.seeds), self.validation
        with torch.no_grad():
            parts = [self.game.merit(self.net, batch).view(seeds, -1) for batch in rows.in_order()]
        scores = torch.cat(parts, dim=1).cpu().double().mean(dim=1)
        for value in self.weights.values():
            scores[~value.isfinite().view(seeds, -1).all(dim=1).cpu()] = torch.nan
        self.curves[:, epoch] = scores
        return scores.numpy()

    def keep_if_best(self, epoch: int) -> None:
        """Keep the weights of each seed that did better than before."""
        game, scores, seeds = self.game, self.curves, len(self.seeds)
        if game.kept_by:
            scores = self.watched[None, game.watched.index(game.kept_by)].where(
                self.curves.isfinite(), torch.nan
            )
        rivals = scores[:, min(game.first_kept, self.schedule.epochs - 1) : epoch]
        better = scores[:, epoch].isfinite() & ~(rivals >= scores[:, epoch, None]).any(dim=1)
        for name, value in self.weights.items():
            kept = self.best[name].view(seeds, -1)
            kept[better] = value.view(seeds, -1)[better]

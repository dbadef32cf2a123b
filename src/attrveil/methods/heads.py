"""Training the task head and the own adversary on a release that is already fixed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrveil.core.arrays import is_usable, whitening
from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Affine, Network, Stage
from attrveil.encoders.vectors import Vectors
from attrveil.methods.base import Task
from attrveil.networks.blueprints import Blueprint, Chain, Mlp
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, train_models
from attrveil.training.perceptron import fit_perceptron
from attrveil.training.supervised import fit_until_converged

HEAD_EPOCHS = 100  # at most


def encoders_for(task: Task, seeds: Sequence[int], stage: Stage, deep: bool) -> list[Encoder]:
    """Release the output of `stage`. If `deep`, the feature network comes before the task head."""
    encoders = []
    for seed in seeds:
        rows = released_rows(task, seed, stage)
        head, curve = _fit_head(task, rows, deep)
        encoders.append(
            with_record(plain_encoder(task, stage, head, fit_adversary(task, rows)), curve)
        )
    return encoders


def released_rows(task: Task, seed: int, stage: Stage) -> Entry:
    """The task's rows as the stage releases them."""
    rng = stream(seed, "training release")
    train = task.train.map(lambda x: stage(x, rng))
    validation = task.validation.map(lambda x: stage(x, rng))
    return Entry(seed, train, validation)


def _fit_head(task: Task, rows: Entry, deep: bool) -> tuple[Network, np.ndarray]:
    shape = rows.train.x.shape[1:]
    parts: tuple[Blueprint, ...] = (task.recipe.extractor(shape),) if deep else ()
    parts += (task.recipe.head(parts[0].width if deep else shape[0], task.targets),)
    if task.target.classes and all(isinstance(part, Mlp) for part in parts):
        mlp = Mlp(shape, task.recipe.hidden if deep else (), task.targets)
        return _most_accurate(mlp, task, rows.train, rows.validation, rows.seed)
    game = supervised({"head": Chain(parts)}, type(task.target))
    [result] = train_models(game, [rows], task.schedule, checkpoint=task.checkpoint("task"))
    return Network.of(Chain(parts), result.net["head"]), result.curve


def fit_adversary(task: Task, rows: Entry) -> Network:
    """One linear layer, with the optimiser that the adversarial methods give theirs."""
    layer = Mlp(rows.train.x.shape[1:], outputs=task.classes)
    train, validation = rows.train.attribute_as_target(), rows.validation.attribute_as_target()
    return _most_accurate(layer, task, train, validation, rows.seed)[0]


def _most_accurate(
    mlp: Mlp, task: Task, train: Split, validation: Split, seed: int
) -> tuple[Network, np.ndarray]:
    weights, curve = fit_perceptron(mlp, task.schedule, lambda: train, validation, seed, False)
    return Network(mlp, weights), curve


def with_better_head(
    release: Vectors, blueprint: Blueprint, features: Entry, task: Task
) -> Vectors:
    """With a head that is fitted afresh on the frozen release, if that does better than its own.

    A head that learnt beside an adversary can lag far behind the encoder. The fresh one reads the
    release whitened, since it could not learn from nearly collinear columns.
    """
    rng = stream(features.seed, "training release")
    train, validation = (
        rows.map(lambda x: release.draw(x, rng)) for rows in (features.train, features.validation)
    )
    if not (is_usable(train.x) and is_usable(validation.x)):
        return release
    mean = train.x.mean(axis=0, dtype=np.float64)
    weight = whitening(train.x - mean)
    whiten = Affine(weight, -mean @ weight)
    rows = released_rows(replace(task, train=train, validation=validation), features.seed, whiten)
    epochs = min(task.schedule.epochs, HEAD_EPOCHS)
    result, _ = fit_until_converged(blueprint, rows, type(task.target), epochs)
    refitted = replace(release, head=(whiten, Network.of(blueprint, result.net["net"])))
    return max(
        (release, refitted),
        key=lambda one: task.target.accuracy(one.predict(validation.x, rng), validation.y),
    )


def plain_encoder(task: Task, trunk: Stage, head: Stage, adversary: Stage) -> Encoder:
    """An encoder whose one release is the trunk's output."""
    return Encoder((trunk,), {"plain": Vectors((head,), (adversary,), task.target.multilabel)})


def with_record(
    encoder: Encoder, curve: np.ndarray, watched: dict[str, np.ndarray] | None = None
) -> Encoder:
    """The encoder, with what was observed in its training."""
    status = "diverged" if np.isnan(curve).any() else "ok"
    return replace(
        encoder, status=status, diagnostics={"validation_accuracy": curve, **(watched or {})}
    )

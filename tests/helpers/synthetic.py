"""Small seeded datasets in which the features reveal both labels, and the engine run on them."""

import tempfile
from pathlib import Path

import numpy as np

from attrveil.core.dataset import Dataset, LabelNames, Split, target_and_attribute
from attrveil.engine.fitting import fit
from attrveil.methods.base import Task
from attrveil.methods.recipe import Recipe
from attrveil.papers.focal.recipe import FocalRecipe
from attrveil.papers.tradeoffs.protocol import TradeoffsProtocol
from attrveil.pipeline.steps.attack import result_rows
from attrveil.training.schedule import Schedule

FAST = Schedule(epochs=4, batch_size=64, learning_rate=0.02)


def dataset_of(x, y, a, multilabel=False):
    """Half of the rows train; a quarter each validate and test."""
    targets = y.shape[1] if multilabel else y.max() + 1
    names = LabelNames(
        [f"y{i}" for i in range(targets)], [f"a{i}" for i in range(a.max() + 1)], multilabel
    )
    parts = np.split(np.arange(len(a)), [len(a) // 2, 3 * len(a) // 4])
    return Dataset(*(Split(x, y, a).take(rows) for rows in parts), *target_and_attribute(names))


def make_dataset(
    rows=1600, targets=2, classes=2, multilabel=False, shape=(12,), seed=0, nested=False
):
    rng = np.random.default_rng(seed)
    a = rng.integers(classes, size=rows)
    if multilabel:
        y = rng.integers(2, size=(rows, targets))
    else:
        y = np.where(
            rng.random(rows) < (1 if nested else 0.2), a % targets, rng.integers(targets, size=rows)
        )
    x = rng.normal(size=(rows, int(np.prod(shape))))
    x[:, :targets] += 3 * (y if multilabel else np.eye(targets)[y])
    x[:, -classes:] += 2 * np.eye(classes)[a]
    x = (x - x.mean(axis=0)).astype(np.float32).reshape(rows, *shape)
    return dataset_of(x, y, a, multilabel)


def make_images(rows=800, side=8):
    """Noisy uint8 images. The target is the direction of the stripes. The attribute is red."""
    rng = np.random.default_rng(0)
    y, a = rng.integers(2, size=(2, rows))
    stripes = np.broadcast_to(np.arange(side) // 2 % 2, (side, side))
    x = 120 * np.stack([stripes, stripes.T])[y][:, None] + rng.integers(
        90, size=(rows, 3, side, side)
    )
    x[:, 0] += 15 * a[:, None, None]
    return dataset_of(x.astype(np.uint8), y, a)


def make_recipe(schedule=FAST, hidden=(16, 16), focal=None):
    if focal:
        return FocalRecipe(hidden=hidden, training=schedule, streams=focal)
    return Recipe(hidden=hidden, training=schedule)


def make_task(dataset, schedule=FAST, hidden=(16, 16), focal=None):
    return Task.of(dataset, make_recipe(schedule, hidden, focal))


def fitted(method, dataset, codes=None, **recipe):
    """The engine's trial of seed 0."""
    [trial] = fit(method, dataset, make_recipe(**recipe), [0], codes)
    return trial


def rows_of(trial, protocol=None):
    """What results.csv would have for each release."""
    with tempfile.TemporaryDirectory() as checkpoints:
        return list(result_rows(trial, protocol or TradeoffsProtocol(), Path(checkpoints)))

"""Small seeded datasets in which the features reveal both labels."""

import numpy as np

from attrveil.data.dataset import Dataset, Labels, Split
from attrveil.methods.shared.base import Task
from attrveil.training.schedule import Schedule

FAST = Schedule(epochs=4, batch_size=64, learning_rate=0.02)


def dataset_of(x, y, a, multilabel=False):
    """Half of the rows train; a quarter each validate and test."""
    targets = y.shape[1] if multilabel else y.max() + 1
    labels = Labels(
        [f"y{i}" for i in range(targets)], [f"a{i}" for i in range(a.max() + 1)], multilabel
    )
    parts = np.split(np.arange(len(a)), [len(a) // 2, 3 * len(a) // 4])
    return Dataset(*(Split(x, y, a).take(rows) for rows in parts), labels)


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


def make_task(dataset, schedule=FAST, checkpoints=None, hidden=(16, 16), focal=None):
    return Task.of(dataset, hidden, schedule, checkpoints, focal)

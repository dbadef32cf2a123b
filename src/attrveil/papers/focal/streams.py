"""Comparing the two streams. `z_tar` and `z_res` are datasets with those as their features."""

from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from attrveil.core.arrays import sums_by
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.papers.focal.probes import Probes
from attrveil.training.device import apply

MAP_CLASSES, MAP_ROWS = 200, 1500


def t_sne_points(z_tar: Dataset, z_res: Dataset, seed: int) -> dict[str, Any]:
    """t-SNE of the same test rows under both streams."""
    rng, test = stream(seed, "maps"), z_tar.test
    classes = rng.permutation(np.unique(test.a))[:MAP_CLASSES]
    rows = rng.permutation(np.flatnonzero(np.isin(test.a, classes)))[:MAP_ROWS]
    if z_tar.target.classes:  # so that the classes which the figure highlights share a target
        rows = rows[np.argsort(test.y[rows], kind="stable")]
    t_sne = TSNE(perplexity=min(30, len(rows) / 4), init="random", random_state=seed)
    return {
        "target": t_sne.fit_transform(test.x[rows]).round(2).tolist(),
        "residual": t_sne.fit_transform(z_res.test.x[rows]).round(2).tolist(),
        "classes": test.a[rows].tolist(),
    }


def label_table(z_tar: Dataset, z_res: Dataset, probes: Probes, seed: int) -> list[dict[str, Any]]:
    """For each label of a multi-label target, how well each stream gives it on the test rows."""

    def accuracies(data: Dataset) -> np.ndarray:
        logits = apply(probes.of_target(data, seed), data.test.x)
        return ((logits > 0) == data.test.y).mean(axis=0)

    y = np.concatenate([split.y for split in z_tar.splits])
    a = np.concatenate([split.a for split in z_tar.splits])
    from_target = accuracies(z_tar)
    columns = {
        "accuracy": from_target,
        "delta_accuracy": from_target - accuracies(z_res),
        "correlation": correlation_ratio(y, a),
        "prior": y.mean(axis=0),
    }
    return [
        {"attribute": name} | {key: float(values[index]) for key, values in columns.items()}
        for index, name in enumerate(z_tar.target.names)
    ]


def correlation_ratio(y: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The root of the share of each column's variance that the class explains.

    It compares unbiased variances, or many small classes would seem to explain much by chance.
    """
    _, index, counts = np.unique(a, return_inverse=True, return_counts=True)
    means = sums_by(index, y) / counts[:, None]
    within = ((y - means[index]) ** 2).sum(axis=0) / max(1, len(a) - len(counts))
    total = y.var(axis=0, ddof=1)
    return np.sqrt(np.maximum(total - within, 0) / np.maximum(total, 1e-12))

"""The focal paper's analyses of a release and its residual, on arrays."""

from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from attrveil.data.dataset import Dataset, Split
from attrveil.evaluation.probes import Probes
from attrveil.randomness import stream
from attrveil.training.inference import apply

MAP_CLASSES, MAP_ROWS = 200, 1500


def remapping(a: np.ndarray, guessed: np.ndarray) -> dict[str, Any]:
    """The graph with a node for each class, and an edge wherever one is taken for another."""
    wrong = a != guessed
    edges, counts = np.unique(np.column_stack([a, guessed])[wrong], axis=0, return_counts=True)
    undirected = len(np.unique(np.sort(edges, axis=1), axis=0))
    return {
        "edges": np.column_stack([edges, counts]).tolist(),
        "average_degree": 2 * undirected / len(np.union1d(a, guessed)),
    }


def hubs(a: np.ndarray, guessed: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The classes that others are taken for, busiest first, each with a row of every such other."""
    found = []
    for hub in np.unique(guessed):
        rows = np.flatnonzero((guessed == hub) & (a != hub))
        if len(rows):
            found.append((int(hub), rows[np.unique(a[rows], return_index=True)[1]]))
    return sorted(found, key=lambda pair: -len(pair[1]))


def maps(target: Split, residual: Split, seed: int) -> dict[str, Any]:
    """t-SNE of the same rows under both streams."""
    rng = stream(seed, "maps")
    classes = rng.permutation(np.unique(target.a))[:MAP_CLASSES]
    rows = rng.permutation(np.flatnonzero(np.isin(target.a, classes)))[:MAP_ROWS]
    if target.y.ndim == 1:  # classes that share a target are then neighbours in the order
        rows = rows[np.argsort(target.y[rows], kind="stable")]
    tsne = TSNE(perplexity=min(30, len(rows) / 4), init="random", random_state=seed)
    points = (tsne.fit_transform(split.x[rows]).round(2).tolist() for split in (target, residual))
    return dict(zip(("target", "residual"), points, strict=True)) | {
        "classes": target.a[rows].tolist()
    }


def attributes(
    target: Dataset, residual: Dataset, probes: Probes, seed: int
) -> list[dict[str, Any]]:
    """For each label of a multi-label target, how well each stream gives it on the test rows."""
    names = target.labels.target

    def accuracies(data: Dataset) -> np.ndarray:
        net = probes.fit(data.train[:2], data.validation[:2], len(names), seed)
        return ((apply(net, data.test.x) > 0) == data.test.y).mean(axis=0)

    y, a = (np.concatenate([split[part] for split in target.splits]) for part in (1, 2))
    columns = {
        "accuracy": (kept := accuracies(target)),
        "delta_accuracy": kept - accuracies(residual),
        "correlation": correlation_ratio(y, a),
        "prior": y.mean(axis=0),
    }
    return [
        {"attribute": name} | {key: float(values[index]) for key, values in columns.items()}
        for index, name in enumerate(names)
    ]


def correlation_ratio(y: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The root of the share of each column's variance that the class explains.

    It compares unbiased variances, or many small classes would seem to explain much by chance.
    """
    _, index, counts = np.unique(a, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(index, column) for column in y.T], axis=1) / counts[:, None]
    within = ((y - means[index]) ** 2).sum(axis=0) / max(1, len(a) - len(counts))
    total = y.var(axis=0, ddof=1)
    return np.sqrt(np.maximum(total - within, 0) / np.maximum(total, 1e-12))

"""Small operations on arrays whose first axis is the rows."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

EMBEDDING_WIDTH = 100
ROWS_AT_ONCE = 2048  # a table of all rows by very many classes may not fit in memory


def as_floats(x: np.ndarray) -> np.ndarray:
    """Scale pixels, which are the only uint8 features, to [-1, 1]. Leave the rest as it is."""
    return x.astype(np.float32) / 127.5 - 1 if x.dtype == np.uint8 else x


def flatten(x: np.ndarray) -> np.ndarray:
    """Each row as a vector of floats."""
    return as_floats(x.reshape(len(x), -1))


def is_image(shape: tuple[int, ...]) -> bool:
    """Whether a row of this shape is an image, with its channels, height and width."""
    return len(shape) == 3


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(classes)).astype(np.float64)


def sums_by(labels: np.ndarray, x: np.ndarray, classes: int = 0) -> np.ndarray:
    """For each label, the sum of its rows."""
    return np.stack([np.bincount(labels, column, classes) for column in x.T], axis=1)


def best_classes(guess: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """The class that `guess` scores highest for each row."""
    pieces = np.array_split(x, 1 + len(x) // ROWS_AT_ONCE)
    return np.concatenate([guess(piece).argmax(axis=1) for piece in pieces])


def mean_and_scale(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What standardises the columns of `x`. A constant column is left unscaled."""
    varies = x.max(axis=0) > x.min(axis=0)
    return x.mean(axis=0, dtype=np.float64), np.where(varies, x.std(axis=0, dtype=np.float64), 1)


def is_usable(z: np.ndarray) -> bool:
    """False for the output of a diverged network: NaN, or too large to square."""
    return bool((np.abs(z) < 1e15).all())


def groups_of(labels: np.ndarray) -> list[np.ndarray]:
    """The indices of the rows that have each label that occurs, in the order of the labels."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def looks_like_embeddings(x: np.ndarray) -> bool:
    """Whether the rows are wide vectors of mostly continuous numbers, unlike one-hot columns."""
    if x.ndim != 2 or x.shape[1] < EMBEDDING_WIDTH:
        return False
    sample = x[:200]
    distinct_values = [len(np.unique(column)) for column in sample.T]
    return bool(np.median(distinct_values) > len(sample) / 4)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """0 if either is constant."""
    varies = np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varies else 0.0


def mean_or_none(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def memory_mapped(path: Path) -> np.ndarray:
    """The array in an .npy file, read from disk only as it is used."""
    return np.asarray(np.load(path, mmap_mode="c"))

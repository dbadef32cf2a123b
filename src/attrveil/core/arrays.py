"""Small operations on arrays whose first axis is the rows."""

from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.errors import InputError

EMBEDDING_WIDTH = 100
MOST_DENSE_CELLS = 100_000_000
ROWS_AT_ONCE = 2048  # a table of all rows by very many classes may not fit in memory
LEAST_SPREAD = 1e-7  # of a direction among standardised columns. Below that it is rounding noise.


class Form(Enum):
    """The forms in which an attacker can be shown a row."""

    CODES = auto()  # one whole number a row, from a finite set
    VECTORS = auto()  # an array of real numbers a row, which may be an image


def as_array(values: Any, name: str) -> np.ndarray:
    """From a tensor, a list of tensors, a sparse matrix or whatever NumPy takes."""
    if hasattr(values, "detach"):  # NumPy has no bfloat16, and reads no other device
        tensor = values.detach().cpu().to_dense()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    if hasattr(values, "toarray"):
        if np.prod(values.shape, dtype=float) > MOST_DENSE_CELLS:
            raise InputError(f"{name} has over {MOST_DENSE_CELLS:,} cells once it is made dense")
        return values.toarray()
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [as_array(row, name) for row in values]
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    # NumPy would turn the numbers and the gaps among words into words too.
    return np.asarray(values, object) if array.dtype.kind in "US" else array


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


def ranks(values: np.ndarray) -> np.ndarray:
    """From 1, with the mean rank for ties. SciPy's would add half a second of importing."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[index]


def mean_or_none(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def memory_mapped(path: Path) -> np.ndarray:
    """The array in an .npy file, read from disk only as it is used."""
    return np.asarray(np.load(path, mmap_mode="c"))


def robust_scores(numbers: np.ndarray) -> np.ndarray:
    """How far each number is from the middle, in typical distances.

    Both are taken over the distinct values, so that no fill value can move them, however common.
    """
    values = np.unique(numbers[np.isfinite(numbers)])
    if len(values) < 2:
        return numbers * 0
    middle = np.quantile(values, 0.5, method="lower")
    with np.errstate(over="ignore"):
        typical = np.quantile(np.abs(values[values != middle] - middle), 0.5, method="lower")
        return ((numbers - middle) / typical).clip(-1e300, 1e300)


def whitening(z: np.ndarray) -> np.ndarray:
    """The matrix that leaves centred `z` uncorrelated, of unit variance, and least changed."""
    scale = mean_and_scale(z)[1]
    _, sizes, axes = np.linalg.svd(z / scale / np.sqrt(len(z)), full_matrices=False)
    varying = axes[sizes > LEAST_SPREAD]
    return varying.T / sizes[: len(varying)] @ varying / scale[:, None]

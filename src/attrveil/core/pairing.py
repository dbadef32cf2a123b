"""Arrays of any library as NumPy's, and the pairing of their rows."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from attrveil.errors import InputError

MOST_DENSE_CELLS = 100_000_000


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


def pairing_notes(**inputs: Any) -> list[str]:
    """A note if two pandas objects have different indexes, as after sorting one of them."""
    (first, rows), (second, labels) = inputs.items()
    indexes = [getattr(one, "index", None) for one in (rows, labels)]
    if not all(hasattr(index, "equals") for index in indexes) or rows.index.equals(labels.index):
        return []
    return [
        f"The indexes of {first} and {second} differ, and rows are paired by position. If one was "
        "sorted or shuffled, the leak will look far smaller than it is. Align them first."
    ]


def warn_of(notes: Iterable[str]) -> None:
    """For a public function to call, so that the warnings point at its caller."""
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=3)

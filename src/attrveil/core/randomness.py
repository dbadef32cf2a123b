"""Random streams that depend on a seed and a purpose, and on nothing else."""

import zlib
from functools import cache

import numpy as np

from attrveil.errors import InputError

KEYED_STREAM = 2940574985  # what `_stream_digest` gave under the NumPy of every release so far


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def keyed_generator(secret: bytes) -> np.random.Generator:
    """For draws that must be the same whenever they are repeated, as a second would tell more."""
    if _stream_digest() != KEYED_STREAM:
        raise InputError(
            f"NumPy {np.__version__} draws other numbers from a seed than NumPy 2.4 does. People "
            "who were released before would be drawn anew, and two draws reveal more than one. "
            "Nothing was released. Install NumPy 2.4, or a newer attrveil."
        )
    return np.random.default_rng(int.from_bytes(secret))


@cache
def _stream_digest() -> int:
    """Of each method that a keyed draw uses. NumPy may change any of them in a later version."""
    rng = np.random.default_rng(2**255 + 1)
    draws = [rng.random(99), rng.integers(7, size=99), rng.permutation(99), rng.laplace(size=99)]
    draws += [rng.normal(size=9999), rng.choice(3, 99, p=[0.2, 0.3, 0.5]), rng.choice(99, 2, False)]
    return zlib.crc32((1000 * np.concatenate(draws)).astype("<i4").tobytes())


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a library that has a generator of its own."""
    return int(rng.integers(2**31 - 1))


def draw_codes(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column index per row, drawn with that row's probabilities."""
    return pick_codes(probabilities, rng.random((len(probabilities), 1)))


def pick_codes(probabilities: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Like `draw_codes`, but each row's chance comes from `uniform`, a column in [0, 1)."""
    cumulative = probabilities.cumsum(axis=1, dtype=np.float64)
    return (cumulative <= uniform * cumulative[:, -1:]).sum(axis=1)

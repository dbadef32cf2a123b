"""Where tensors live, and how many rows go through a network at once."""

import math

import torch
from torch import Tensor


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def float_batch(x: Tensor) -> Tensor:
    """As `dataset.as_floats`, on the device."""
    return x / 127.5 - 1 if x.dtype == torch.uint8 else x.float()


def rows_at_once(shape: tuple[int, ...], most: int) -> int:
    """For an array of that shape: `most` rows of a table, fewer images."""
    return min(most, max(64, 2**19 // math.prod(shape[1:])))

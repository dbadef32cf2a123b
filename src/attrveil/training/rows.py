"""The rows of a block of seeds, kept on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from attrveil.data.dataset import Split
from attrveil.training.game import Batch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Rows:
    """One split for each seed, all of one length. A split that they share is held once."""

    def __init__(self, splits: Sequence[Split], device: torch.device) -> None:
        self.count, self.seeds, self.device = len(splits[0].x), len(splits), device
        if any(len(split.x) != self.count for split in splits):
            raise ValueError("the seeds of a block need equally many rows")
        shared = all(split is splits[0] for split in splits)
        joined = splits[0] if shared else map(np.concatenate, zip(*splits, strict=True))
        self.x, self.y, self.a = (torch.as_tensor(array, device=device) for array in joined)
        self.starts = torch.arange(self.seeds, device=device)[:, None] * (
            0 if shared else self.count
        )

    def take(self, rows: Tensor) -> Batch:
        """`rows` has a line of indices for each seed, or one line for all of them."""
        flat = (rows + self.starts).view(-1)
        x, y, a = (array.index_select(0, flat) for array in (self.x, self.y, self.a))
        return Batch(x.float(), y, a)

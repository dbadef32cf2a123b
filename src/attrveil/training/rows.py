"""The rows of a block of seeds, kept on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from attrveil.data.dataset import Split
from attrveil.training.device import float_batch
from attrveil.training.game import Batch


class Rows:
    """One split for each seed, all of one length. A split that they share is held once."""

    def __init__(self, splits: Sequence[Split], device: torch.device) -> None:
        self.count, self.seeds, self.device = len(splits[0].x), len(splits), device
        if any(len(split.x) != self.count for split in splits):
            raise ValueError("the seeds of a block need equally many rows")
        shared = all(split is splits[0] for split in splits)
        joined = splits[0] if shared else map(np.concatenate, zip(*splits, strict=True))
        x, y, a = joined
        # Features that would crowd a GPU stay on the host, and cross batch by batch.
        roomy = device.type == "cpu" or x.nbytes < torch.cuda.mem_get_info()[0] / 2
        self.x = torch.as_tensor(x, device=device if roomy else None)
        self.y, self.a = (torch.as_tensor(labels, device=device) for labels in (y, a))
        self.starts = torch.arange(self.seeds, device=device)[:, None] * (
            0 if shared else self.count
        )

    def take(self, rows: Tensor) -> Batch:
        """`rows` has a line of indices for each seed, or one line for all of them."""
        flat = (rows + self.starts).view(-1)
        x = self.x.index_select(0, flat.to(self.x.device)).to(self.device)
        return Batch(float_batch(x), self.y.index_select(0, flat), self.a.index_select(0, flat))

"""The rows of a block of seeds, kept on the device, and the batches that are made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from attrveil.core.dataset import Split
from attrveil.core.late import Tensor, torch
from attrveil.core.target import SingleLabel, Target
from attrveil.training.device import float_batch, rows_at_once
from attrveil.training.game import Batch

ROWS_IN_ORDER = 512  # in a batch that only goes forward


class DeviceRows:
    """One split for each seed, all of one length. A split that they share is held once."""

    def __init__(
        self, splits: Sequence[Split], device: torch.device, target: type[Target] = SingleLabel
    ) -> None:
        self.count, self.device, self.target = len(splits[0]), device, target
        if any(len(split) != self.count for split in splits):
            raise ValueError("the seeds of a block need equally many rows")
        shared = all(split is splits[0] for split in splits)
        rows = splits[0] if shared else Split.joined(splits)
        # Features that would crowd a GPU stay on the host, and cross batch by batch.
        roomy = device.type == "cpu" or rows.x.nbytes < torch.cuda.mem_get_info()[0] / 2
        self.x = torch.as_tensor(rows.x, device=device if roomy else None)
        self.y = torch.as_tensor(rows.y, device=device)
        self.a = torch.as_tensor(rows.a, device=device)
        stride = 0 if shared else self.count
        self.starts = torch.arange(len(splits), device=device)[:, None] * stride

    def take(self, rows: Tensor) -> Batch:
        """`rows` has a line of indices for each seed, or one line for all of them."""
        flat = (rows + self.starts).view(-1)
        x = self.x.index_select(0, flat.to(self.x.device)).to(self.device)
        y, a = self.y.index_select(0, flat), self.a.index_select(0, flat)
        return Batch(float_batch(x), y, a, target=self.target, places=flat % self.count)

    def in_order(self) -> Iterator[Batch]:
        size = rows_at_once(self.x.shape, ROWS_IN_ORDER)
        return map(self.take, torch.arange(self.count, device=self.device).split(size))

    def through(self, function: Callable[[Tensor], Tensor]) -> Batch:
        """One seed's rows, with the function's output as their features."""
        with torch.no_grad():
            x = torch.cat([function(batch.x) for batch in self.in_order()])
        return Batch(x, self.y, self.a, target=self.target)


def augmented(x: Tensor) -> Tensor:
    """Mirror half of the images, and shift each by up to an eighth, repeating its edge."""
    rows, channels, height, width = x.shape

    def shifted(side: int) -> Tensor:
        shifts = torch.randint(-(side // 8), side // 8 + 1, (rows, 1), device=x.device)
        return (torch.arange(side, device=x.device) + shifts).clamp(0, side - 1)

    down, across = shifted(height), shifted(width)
    across = torch.where(torch.rand(rows, 1, device=x.device) < 0.5, across.flip(1), across)
    places = (down[:, :, None] * width + across[:, None, :]).view(rows, 1, -1)
    return x.flatten(2).gather(2, places.expand(-1, channels, -1)).view_as(x)

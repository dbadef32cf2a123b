"""Ordinary minibatch gradients."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from attrveil.core.late import Tensor, nn, torch
from attrveil.training.game import Batch
from attrveil.training.rows import DeviceRows


class Descent:
    """Chooses an epoch's batches, and turns the losses of their rows into gradients."""

    takes_tf32 = True

    def order(self, rows: DeviceRows, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(rows.count)

    def batches(
        self, net: nn.Module, rows: DeviceRows, size: int, rngs: Sequence[np.random.Generator]
    ) -> Iterator[Batch]:
        self.seeds = len(rngs)
        orders = np.stack([self.order(rows, rng) for rng in rngs])
        if rows.count > size and rows.count % size == 1:  # BatchNorm cannot take a last lone row
            orders = orders[:, :-1]
        for indices in torch.as_tensor(orders, device=rows.device).split(size, dim=1):
            yield rows.take(indices)

    def gradients(self, loss: Tensor, parameters: list[Tensor]) -> list[Tensor]:
        # Each seed's parameters see only its own rows, so this is every seed's mean loss at once.
        # Given weights in place of one number, autograd would spend seconds importing SymPy.
        total = loss.sum() * (self.seeds / len(loss))
        gradients = torch.autograd.grad(total, parameters, materialize_grads=True)
        return [gradient.contiguous() for gradient in gradients]


class GroupedDescent(Descent):
    """Puts rows of one class in runs of up to `length`. It trains one seed at a time."""

    def __init__(self, length: int) -> None:
        self.length = length

    def order(self, rows: DeviceRows, rng: np.random.Generator) -> np.ndarray:
        a, shuffled = rows.a.cpu().numpy(), rng.permutation(rows.count)
        by_class = shuffled[np.argsort(a[shuffled], kind="stable")]
        place = np.arange(rows.count) - np.searchsorted(a[by_class], a[by_class])
        runs = np.split(by_class, np.flatnonzero(place % self.length == 0)[1:])
        return np.concatenate([runs[index] for index in rng.permutation(len(runs))])

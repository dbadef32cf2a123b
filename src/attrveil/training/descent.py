"""Ordinary minibatch gradients."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from attrveil.training.game import Batch
from attrveil.training.rows import Rows


class Descent:
    """Chooses an epoch's batches, and turns the losses of their rows into gradients."""

    def batches(
        self, net: nn.Module, rows: Rows, size: int, rngs: Sequence[np.random.Generator]
    ) -> Iterator[Batch]:
        self.seeds = len(rngs)
        orders = np.stack([rng.permutation(rows.count) for rng in rngs])
        for indices in torch.as_tensor(orders, device=rows.device).split(size, dim=1):
            yield rows.take(indices)

    def gradients(self, loss: Tensor, parameters: list[Tensor]) -> list[Tensor]:
        # Each seed's parameters see only its own rows, so this is every seed's mean loss at once.
        weights = torch.full_like(loss, self.seeds / len(loss))
        gradients = torch.autograd.grad(loss, parameters, weights, materialize_grads=True)
        return [gradient.contiguous() for gradient in gradients]

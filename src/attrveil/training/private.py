"""DPSGD's gradients (Abadi et al. 2016), as Opacus defines them. The tests compare the two."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from attrveil.core.randomness import draw_seed
from attrveil.networks.layers import Convolutional, StackedLinear
from attrveil.training.clipping import Pass, opacus_sums, stacked_sums
from attrveil.training.descent import Descent
from attrveil.training.game import Batch
from attrveil.training.rows import DeviceRows


def steps_per_epoch(rows: int, batch_size: int) -> int:
    """The inverse of the chance that a row is in a batch, as Opacus defines it."""
    return math.ceil(rows / batch_size)


def poisson_batches(rows: int, steps: int, rng: np.random.Generator) -> list[np.ndarray]:
    """`steps` batches, each holding each row independently with probability 1 / steps."""
    # Given their number, the successes of independent trials are a uniform subset.
    trials = rows * steps
    hits = np.sort(rng.choice(trials, rng.binomial(trials, 1 / steps), replace=False))
    edges = np.searchsorted(hits, np.arange(steps + 1) * rows)
    return [hits[start:end] % rows for start, end in pairwise(edges)]


class PrivateDescent(Descent):
    """Clipped, noisy gradients. The game must have one move, which uses each layer once."""

    takes_tf32 = False  # its rounding could carry a gradient past the clip

    def __init__(self, noise_multiplier: float, clip: float) -> None:
        self.noise_multiplier, self.clip = noise_multiplier, clip
        self.passes: list[Pass] = []

    def batches(
        self, net: nn.Module, rows: DeviceRows, size: int, rngs: Sequence[np.random.Generator]
    ) -> Iterator[Batch]:
        steps = steps_per_epoch(rows.count, size)
        self.expected_size = rows.count // steps
        self.noises = [torch.Generator(rows.device).manual_seed(draw_seed(rng)) for rng in rngs]
        for module in net.modules():
            if isinstance(module, Convolutional):
                module.mixed_precision = False  # as with TF32
        layers = [layer for layer in net.modules() if list(layer.parameters(recurse=False))]
        self.tensors = {layer: len(list(layer.parameters())) for layer in layers}
        hooks = [layer.register_forward_hook(self._record) for layer in layers]
        try:
            for chosen in zip(*(poisson_batches(rows.count, steps, r) for r in rngs), strict=True):
                # Padding makes the seeds' batches equally long. It gets no weight.
                padded = np.full((len(rngs), max(1, *map(len, chosen))), -1)
                for line, batch in zip(padded, chosen, strict=True):
                    line[: len(batch)] = batch
                indices = torch.as_tensor(padded, device=rows.device)
                self.real = indices >= 0
                self.passes.clear()
                yield rows.take(indices.clamp(min=0))
        finally:
            for hook in hooks:
                hook.remove()

    def _record(self, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        self.passes.append(Pass(layer, inputs[0].detach(), output))

    def _weights(self, norms: Tensor) -> Tensor:
        return (self.clip / (norms + 1e-6)).clamp(max=1) * self.real / self.expected_size

    def gradients(self, loss: Tensor, parameters: list[Tensor]) -> list[Tensor]:
        if sum(self.tensors[layer] for layer, _, _ in self.passes) != len(parameters):
            raise NotImplementedError("DPSGD needs one move that uses every layer once")
        seeds = len(self.noises)
        if isinstance(self.passes[0].layer, StackedLinear):
            sums = stacked_sums(loss, self.passes, seeds, self._weights)
        else:
            sums = opacus_sums(loss, self.passes, self._weights)

        sizes = [parameter.numel() // seeds for parameter in parameters]
        noise = loss.new_empty(seeds, sum(sizes))
        deviation = self.noise_multiplier * self.clip / self.expected_size
        for line, generator in zip(noise, self.noises, strict=True):
            line.normal_(std=deviation, generator=generator)

        return [
            sums[parameter].add_(part.view(parameter.shape))
            for parameter, part in zip(parameters, noise.split(sizes, dim=1), strict=True)
        ]

"""DPSGD's gradients (Abadi et al. 2016), as Opacus defines them. The tests compare the two.

The rows' clipped gradients are summed without ever holding all of them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from attrveil.core.randomness import draw_seed
from attrveil.networks.layers import Convolutional, StackedLinear
from attrveil.training.descent import Descent
from attrveil.training.game import Batch
from attrveil.training.rows import DeviceRows

# From each row's gradient norm to its weight in the sum. Both have a line for each seed.
Weigh = Callable[[Tensor], Tensor]

GRADIENT_NUMBERS = 2**26  # the most that are held at once, unless one row has more


class Pass(NamedTuple):
    """One use of a layer that has parameters."""

    layer: nn.Module
    input: Tensor
    output: Tensor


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
            sums = _stacked_sums(loss, self.passes, seeds, self._weights)
        else:
            sums = _opacus_sums(loss, self.passes, self._weights)

        sizes = [parameter.numel() // seeds for parameter in parameters]
        noise = loss.new_empty(seeds, sum(sizes))
        deviation = self.noise_multiplier * self.clip / self.expected_size
        for line, generator in zip(noise, self.noises, strict=True):
            line.normal_(std=deviation, generator=generator)

        return [
            sums[parameter].add_(part.view(parameter.shape))
            for parameter, part in zip(parameters, noise.split(sizes, dim=1), strict=True)
        ]


def _stacked_sums(
    loss: Tensor, passes: list[Pass], seeds: int, weigh: Weigh
) -> dict[Tensor, Tensor]:
    """The clipped sum for each parameter of stacked linear layers.

    A linear layer's gradient for one row is the outer product of its input and its output gradient.
    Its norm is thus a product of two norms, and the clipped sum is one matrix product.
    """
    layers, inputs, outputs = zip(*passes, strict=True)
    shape = (seeds, len(loss) // seeds, -1)
    xs = [x.view(shape) for x in inputs]
    gs = [g.view(shape) for g in torch.autograd.grad(loss.sum(), outputs)]
    squares = [
        (x.norm(dim=2).square() + 1) * g.norm(dim=2).square() for x, g in zip(xs, gs, strict=True)
    ]
    weights = weigh(torch.stack(squares).sum(dim=0).sqrt())
    sums = {}
    for layer, x, g in zip(layers, xs, gs, strict=True):
        clipped = g * weights[..., None]
        sums[layer.weight], sums[layer.bias] = x.mT @ clipped, clipped.sum(1, keepdim=True)
    return sums


def _opacus_sums(loss: Tensor, passes: list[Pass], weigh: Weigh) -> dict[Tensor, Tensor]:
    """The clipped sum for each parameter of one model, of any layers that Opacus knows.

    Opacus gives the rows' gradients, for one layer and a few rows at a time, and only their norms
    are kept. A second backward pass then weighs each row's loss.
    """
    from opacus import GradSampleModule  # seconds to import

    outputs = [output for _, _, output in passes]
    gradients = torch.autograd.grad(loss.sum(), outputs, retain_graph=True)
    squares = torch.zeros_like(loss)
    for (layer, x, _), g in zip(passes, gradients, strict=True):
        if (sampler := GradSampleModule.GRAD_SAMPLERS.get(type(layer))) is None:
            raise NotImplementedError(f"DPSGD cannot train a {type(layer).__name__}")
        size = max(1, GRADIENT_NUMBERS // sum(p.numel() for p in layer.parameters()))
        for total, xs, gs in zip(squares.split(size), x.split(size), g.split(size), strict=True):
            for rows in sampler(layer, [xs.contiguous()], gs.contiguous()).values():
                total += rows.flatten(1).norm(dim=1).square()
    parameters = [p for layer, _, _ in passes for p in layer.parameters()]
    sums = torch.autograd.grad(loss @ weigh(squares.sqrt()[None])[0], parameters)
    return {p: total.contiguous() for p, total in zip(parameters, sums, strict=True)}

"""The sum of each row's clipped gradient, without ever holding all of those gradients."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

# From each row's gradient norm to its weight in the sum. Both have a line for each seed.
Weigh = Callable[[Tensor], Tensor]

GRADIENT_NUMBERS = 2**26  # the most that are held at once, unless one row has more


class Pass(NamedTuple):
    """One use of a layer that has parameters."""

    layer: nn.Module
    input: Tensor
    output: Tensor


def stacked_sums(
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


def opacus_sums(loss: Tensor, passes: list[Pass], weigh: Weigh) -> dict[Tensor, Tensor]:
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

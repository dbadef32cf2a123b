"""The Gaussian codes of a batch, and their reconstruction."""

from __future__ import annotations

from typing import NamedTuple

from attrveil.core.late import Tensor, nn, torch
from attrveil.encoders.stages import GaussianSample


class Gaussian(NamedTuple):
    mean: Tensor
    log_variance: Tensor

    @classmethod
    def of(cls, output: Tensor) -> Gaussian:
        mean, log_variance = output.chunk(2, dim=1)
        return cls(mean, log_variance.clamp(*GaussianSample.LIMITS))

    def sample(self) -> Tensor:
        return self.mean + torch.randn_like(self.mean) * (self.log_variance / 2).exp()

    def divergence(self, centre: Tensor | float = 0) -> Tensor:
        """Each row's KL divergence from the unit Gaussian at `centre`."""
        terms = (self.mean - centre).square() + self.log_variance.exp() - 1 - self.log_variance
        return terms.sum(dim=1) / 2


def encode(net: nn.ModuleDict, x: Tensor) -> tuple[Gaussian, Gaussian]:
    """The distributions of z_tar and z_res."""
    shared = net["trunk"](x)
    return Gaussian.of(net["target"](shared)), Gaussian.of(net["residual"](shared))


def means(net: nn.ModuleDict, x: Tensor) -> tuple[Tensor, Tensor]:
    """z_tar and z_res, for a method whose codes are not random."""
    target, residual = encode(net, x)
    return target.mean, residual.mean


def decode(net: nn.ModuleDict, z_tar: Tensor, z_res: Tensor) -> Tensor:
    return net["decoder"](torch.cat([z_tar, z_res], dim=1))


def squared_error(guess: Tensor, truth: Tensor) -> Tensor:
    """Each row's mean squared error."""
    return (guess.flatten(1) - truth.flatten(1)).square().mean(dim=1)

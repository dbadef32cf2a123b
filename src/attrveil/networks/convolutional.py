"""Networks on images."""

from dataclasses import dataclass
from itertools import pairwise

from torch import nn

from attrveil.networks.blueprints import Blueprint
from attrveil.networks.layers import Convolutional, ResidualBlock, activation


@dataclass(frozen=True)
class WideResNet(Blueprint):
    """Zagoruyko and Komodakis 2016, with a block for each of `widths`.

    The first layer halves the resolution, and so does each block that is wider than the last.
    GroupNorm keeps rows apart, which DPSGD needs.
    """

    shape: tuple[int, ...]
    widths: tuple[int, ...]

    @property
    def width(self) -> int:
        return self.widths[-1]

    def build(self) -> nn.Module:
        widths = [16, *self.widths]
        blocks = [
            ResidualBlock(inputs, outputs, stride=2 if index and outputs > inputs else 1)
            for index, (inputs, outputs) in enumerate(pairwise(widths))
        ]
        stem = nn.Conv2d(self.shape[0], widths[0], 3, stride=2, padding=1)
        pool = nn.AdaptiveAvgPool2d(1), nn.Flatten()
        return Convolutional(stem, *blocks, activation(self.width), *pool)

"""The networks of the two-stream methods, after Tables 3 to 6 of the focal paper's appendix."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

from attrveil.core.late import nn
from attrveil.networks.blueprints import Blueprint


@dataclass(frozen=True)
class ImageTrunk(Blueprint):
    """A convolution of stride 2 for each of `widths`."""

    shape: tuple[int, ...]
    widths: tuple[int, ...]

    @property
    def output_shape(self) -> tuple[int, ...]:
        return self.widths[-1], *(math.ceil(s / 2 ** len(self.widths)) for s in self.shape[1:])

    @property
    def width(self) -> int:
        return math.prod(self.output_shape)

    def build(self) -> nn.Module:
        from attrveil.networks.layers import Convolutional

        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([self.shape[0], *self.widths]):
            layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.LeakyReLU()]
        return Convolutional(*layers, nn.Flatten())


@dataclass(frozen=True)
class ImageDecoder(Blueprint):
    """The trunk in reverse. The paper's convolutions enlarge the image, so they are transposed."""

    inputs: int
    trunk: ImageTrunk

    def build(self) -> nn.Module:
        from attrveil.networks.layers import Convolutional

        trunk = self.trunk
        layers = [nn.Linear(self.inputs, trunk.width), nn.BatchNorm1d(trunk.width), nn.LeakyReLU()]
        layers.append(nn.Unflatten(1, trunk.output_shape))
        channels = [*trunk.widths[::-1], trunk.shape[0]]
        for step, (inputs, outputs) in enumerate(pairwise(channels), 1):
            shrinkage = 2 ** (len(trunk.widths) - step)
            height, width = (math.ceil(side / shrinkage) for side in trunk.shape[1:])
            padding = (1 - height % 2, 1 - width % 2)  # without it, every side would be odd
            layers.append(nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, padding))
            layers += [nn.BatchNorm2d(outputs), nn.LeakyReLU()]
        return Convolutional(*layers[:-2], nn.Tanh())


@dataclass(frozen=True)
class Classifier(Blueprint):
    """The normal classifier, or the strong one, which has a third layer."""

    inputs: int
    outputs: int
    dropout: float
    strong: bool = False

    @property
    def width(self) -> int:
        return self.outputs

    def build(self) -> nn.Module:
        widths = [self.inputs, 256, 128, 256] if self.strong else [self.inputs, 256, 128]
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(widths):
            layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.PReLU()]
            layers.append(nn.Dropout(self.dropout))
        return nn.Sequential(*layers[:-1], nn.Linear(widths[-1], self.outputs))


@dataclass(frozen=True)
class TwoStreams(Blueprint):
    """A shared trunk, then the target stream's output beside the residual stream's."""

    trunk: Blueprint
    stream: Blueprint

    def build(self) -> nn.Module:
        from attrveil.networks.layers import Forked

        return Forked(
            trunk=self.trunk.build(), target=self.stream.build(), residual=self.stream.build()
        )


@dataclass(frozen=True)
class CodeTable(Blueprint):
    """A free vector for each of `rows` numbers."""

    rows: int
    outputs: int

    def build(self) -> nn.Module:
        from attrveil.networks.layers import Codes

        return Codes(self.rows, self.outputs)

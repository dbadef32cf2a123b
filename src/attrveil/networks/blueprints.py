"""Descriptions of networks, from which the same module can be built again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from attrveil.core.arrays import ROWS_AT_ONCE, flatten
from attrveil.core.late import nn
from attrveil.core.storage import Part


@dataclass(frozen=True)
class Blueprint(Part):
    @property
    def width(self) -> int:
        """The number of outputs."""
        raise NotImplementedError

    def build(self) -> nn.Module:
        raise NotImplementedError


@dataclass(frozen=True)
class Mlp(Blueprint):
    """ReLU layers on the flattened input, then a linear layer if there are `outputs`."""

    shape: tuple[int, ...]
    hidden: tuple[int, ...] = ()
    outputs: int | None = None

    @property
    def width(self) -> int:
        return self.outputs or self.hidden[-1]

    def build(self) -> nn.Module:
        widths = [math.prod(self.shape), *self.hidden]
        layers: list[nn.Module] = [nn.Flatten()] if len(self.shape) > 1 else []
        for inputs, outputs in pairwise(widths):
            layers += [nn.Linear(inputs, outputs), nn.ReLU()]
        if self.outputs:
            layers.append(nn.Linear(widths[-1], self.outputs))
        return nn.Sequential(*layers)

    @property
    def widths(self) -> list[int]:
        return [math.prod(self.shape), *self.hidden, *([self.outputs] if self.outputs else [])]

    @property
    def layer_names(self) -> list[int]:
        """The places of the linear layers in what `build` gives."""
        return [2 * depth + (len(self.shape) > 1) for depth in range(len(self.widths) - 1)]

    def forward(self, weights: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
        """What `build` would compute with these weights, but without torch."""
        outputs = []
        for rows in np.array_split(x, 1 + len(x) // ROWS_AT_ONCE):
            z = flatten(rows).astype(np.float32, copy=False)
            with np.errstate(over="ignore", invalid="ignore"):  # the weights may have diverged
                for depth, name in enumerate(self.layer_names):
                    z = z @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
                    z = np.maximum(z, 0) if depth < len(self.hidden) else z
            outputs.append(z)
        return np.concatenate(outputs)


@dataclass(frozen=True)
class Chain(Blueprint):
    parts: tuple[Blueprint, ...]

    @property
    def width(self) -> int:
        return self.parts[-1].width

    def build(self) -> nn.Module:
        return nn.Sequential(*(part.build() for part in self.parts))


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
        from attrveil.networks.layers import Convolutional, ResidualBlock, activation

        widths = [16, *self.widths]
        blocks = [
            ResidualBlock(inputs, outputs, stride=2 if index and outputs > inputs else 1)
            for index, (inputs, outputs) in enumerate(pairwise(widths))
        ]
        stem = nn.Conv2d(self.shape[0], widths[0], 3, stride=2, padding=1)
        pool = nn.AdaptiveAvgPool2d(1), nn.Flatten()
        return Convolutional(stem, *blocks, activation(self.width), *pool)

"""Descriptions of networks, from which the same module can be built again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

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


@dataclass(frozen=True)
class Chain(Blueprint):
    parts: tuple[Blueprint, ...]

    @property
    def width(self) -> int:
        return self.parts[-1].width

    def build(self) -> nn.Module:
        return nn.Sequential(*(part.build() for part in self.parts))

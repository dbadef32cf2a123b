"""The steps from a row to its release."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import nn

from attrveil.data.dataset import as_floats
from attrveil.networks.blueprints import Blueprint
from attrveil.storage import Part
from attrveil.training.inference import apply


@dataclass(frozen=True, eq=False)
class Stage(Part):
    """Transforms each row by itself. Certificates rely on that."""

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError


def run_stages(stages: tuple[Stage, ...], x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for stage in stages:
        x = stage(x, rng)
    return x


def flatten(x: np.ndarray) -> np.ndarray:
    """Each row as a vector of floats."""
    return as_floats(x.reshape(len(x), -1))


def _in_pieces(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """Keeps the temporary arrays small."""
    pieces = np.array_split(x, max(1, x.size // 2**24))
    return np.concatenate([function(piece).astype(np.float32) for piece in pieces])


@dataclass(frozen=True, eq=False)
class Affine(Stage):
    weight: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _in_pieces(lambda rows: flatten(rows) @ self.weight + self.bias, x)


@dataclass(frozen=True, eq=False)
class LaplaceNoise(Stage):
    clip: float
    scale: float

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        def noisy(rows: np.ndarray) -> np.ndarray:
            noise = rng.laplace(scale=self.scale, size=rows.shape)
            return as_floats(rows).clip(-self.clip, self.clip) + noise

        return _in_pieces(noisy, x)


@dataclass(frozen=True, eq=False)
class Network(Stage):
    blueprint: Blueprint
    weights: dict[str, np.ndarray]

    @classmethod
    def of(cls, blueprint: Blueprint, net: nn.Module) -> Self:
        return cls(blueprint, {name: t.cpu().numpy() for name, t in net.state_dict().items()})

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        net = self.blueprint.build()
        net.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return apply(net, x)

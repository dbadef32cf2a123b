"""The steps from a row to its release."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from attrveil.core.arrays import as_floats, flatten
from attrveil.core.late import nn, torch
from attrveil.core.storage import Part
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.training.device import apply


@dataclass(frozen=True, eq=False)
class Stage(Part):
    """Transforms each row by itself. Certificates rely on that."""

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def sampled(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Enough of the output to draw one release from, where that is quicker than all of it."""
        return self(x, rng)

    def unprotected_scores(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        """The target's scores by the stage's own models, if it has any. They are never released."""
        return None


def run_stages(stages: tuple[Stage, ...], x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for stage in stages:
        x = stage(x, rng)
    return x


def _in_pieces(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """Apply the function to some of the rows at a time, which keeps its temporary arrays small."""
    pieces = np.array_split(x, max(1, x.size // 2**24))
    return np.concatenate([function(piece).astype(np.float32) for piece in pieces])


@dataclass(frozen=True, eq=False)
class Affine(Stage):
    weight: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _in_pieces(lambda rows: flatten(rows) @ self.weight + self.bias, x)


@dataclass(frozen=True, eq=False)
class Network(Stage):
    blueprint: Blueprint
    weights: dict[str, np.ndarray]

    @classmethod
    def of(cls, blueprint: Blueprint, net: nn.Module) -> Self:
        return cls(blueprint, {name: t.cpu().numpy() for name, t in net.state_dict().items()})

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if isinstance(self.blueprint, Mlp):
            return self.blueprint.forward(self.weights, x)
        net = self.blueprint.build()
        net.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return apply(net, x)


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
class GaussianSample(Stage):
    """A draw from the Gaussian whose means and log variances are the first columns."""

    LIMITS: ClassVar = (-12, 8)  # a log variance is clipped to these

    width: int

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        mean, log_variance = x[:, : self.width], x[:, self.width : 2 * self.width]
        return rng.normal(mean, np.exp(log_variance.clip(*self.LIMITS) / 2)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class GaussianKernel(Stage):
    landmarks: np.ndarray
    bandwidth: float  # a squared distance

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        def similarities(piece: np.ndarray) -> np.ndarray:
            rows, landmarks = flatten(piece).astype(np.float64), self.landmarks.astype(np.float64)
            squares = (rows**2).sum(axis=1, keepdims=True) + (landmarks**2).sum(axis=1)
            return np.exp((2 * rows @ landmarks.T - squares) / self.bandwidth)

        return _in_pieces(similarities, x)


@dataclass(frozen=True, eq=False)
class Curves(Stage):
    """Each output is a piecewise linear function of one input, and is flat beyond its knots."""

    inputs: tuple[int, ...]
    knots: np.ndarray  # (outputs, knots); a curve with fewer repeats its last
    heights: np.ndarray

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _in_pieces(self._heights, x)

    def _heights(self, x: np.ndarray) -> np.ndarray:
        parts = zip(self.inputs, self.knots, self.heights, strict=True)
        return np.column_stack([np.interp(x[:, feature], *curve) for feature, *curve in parts])


@dataclass(frozen=True, eq=False)
class Slice(Stage):
    start: int
    stop: int

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return x[:, self.start : self.stop].copy()


@dataclass(frozen=True, eq=False)
class Reshape(Stage):
    shape: tuple[int, ...]

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return x.reshape(len(x), *self.shape)


@dataclass(frozen=True, eq=False)
class InTurn(Stage):
    stages: tuple[Stage, ...]

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return run_stages(self.stages, x, rng)

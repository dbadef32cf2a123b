"""A trained network as a stage. No other stage needs torch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from attrveil.core.late import nn, torch
from attrveil.encoders.stages import Stage
from attrveil.networks.blueprints import Blueprint
from attrveil.training.inference import apply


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

"""Cells of rows that models of the target and of the attribute score alike."""

from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy.cluster.vq import vq
from scipy.special import softmax

from attrveil.encoders.stages import Network, Stage, flatten
from attrveil.evaluation.boosting import class_probabilities
from attrveil.storage import Part

Scorer = str | Network  # boosted trees in LightGBM's text format, or a network that gives logits


def scores(model: Scorer, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if isinstance(model, str):
        return class_probabilities(lightgbm.Booster(model_str=model), flatten(x))
    return softmax(model(flatten(x), rng).astype(np.float64), axis=1)


@dataclass(frozen=True, eq=False)
class Partition(Part):
    @property
    def size(self) -> int:
        raise NotImplementedError

    def cells(self, target: np.ndarray, attribute: np.ndarray) -> np.ndarray:
        """Each row's cell, from its class probabilities for the target and the attribute."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Grid(Partition):
    """For two binary labels: bands of the target's score, each cut by the attribute's."""

    target_edges: np.ndarray  # (bands - 1,)
    attribute_edges: np.ndarray  # (bands, cuts)

    @property
    def size(self) -> int:
        return self.attribute_edges.size + len(self.attribute_edges)

    def cells(self, target: np.ndarray, attribute: np.ndarray) -> np.ndarray:
        bands = np.searchsorted(self.target_edges, target[:, 1])
        places = (attribute[:, 1:] > self.attribute_edges[bands]).sum(axis=1)
        return bands * (self.attribute_edges.shape[1] + 1) + places


@dataclass(frozen=True, eq=False)
class Clusters(Partition):
    centres: np.ndarray

    @staticmethod
    def points(target: np.ndarray, attribute: np.ndarray) -> np.ndarray:
        # The first block keeps rows with different predictions apart.
        return np.hstack([np.eye(target.shape[1])[target.argmax(axis=1)], target, attribute])

    @property
    def size(self) -> int:
        return len(self.centres)

    def cells(self, target: np.ndarray, attribute: np.ndarray) -> np.ndarray:
        return vq(self.points(target, attribute), self.centres)[0]


@dataclass(frozen=True, eq=False)
class FoldCells(Stage):
    """A row's cell under each fold's pair of models."""

    models: tuple[tuple[Scorer, Scorer], ...]
    partition: Partition

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = [self.partition.cells(*(scores(m, x, rng) for m in pair)) for pair in self.models]
        return np.stack(cells, axis=1)

"""Cells: groups of rows that are alike in their predicted target and predicted attribute."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from attrveil.core.arrays import flatten, groups_of, one_hot
from attrveil.core.clustering import nearest_centre
from attrveil.core.late import lightgbm
from attrveil.core.storage import Part
from attrveil.core.target import SingleLabel
from attrveil.encoders.stages import Stage
from attrveil.training.boosting import class_probabilities

Scorer = str | Stage  # boosted trees in LightGBM's text format, or a network that gives logits


def scores_of(scorer: Scorer, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's class probabilities."""
    if isinstance(scorer, str):
        return class_probabilities(_booster(scorer), flatten(x))
    return SingleLabel.from_logits(scorer(flatten(x), rng))


@lru_cache(maxsize=128)  # reading the trees takes far longer than scoring a row
def _booster(text: str) -> "lightgbm.Booster":
    return lightgbm.Booster(model_str=text)


@dataclass(frozen=True, eq=False)
class Grid(Part):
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
class Clusters(Part):
    centres: np.ndarray
    stretch: float = 0  # the target's scores are multiplied by 1 + stretch

    @staticmethod
    def points(target: np.ndarray, attribute: np.ndarray, stretch: float) -> np.ndarray:
        # The first block keeps rows with different predictions apart.
        predicted = one_hot(target.argmax(axis=1), target.shape[1])
        return np.hstack([predicted, (1 + stretch) * target, attribute])

    @property
    def size(self) -> int:
        return len(self.centres)

    def cells(self, target: np.ndarray, attribute: np.ndarray) -> np.ndarray:
        return nearest_centre(self.points(target, attribute, self.stretch), self.centres)


# Gives a row one of `size` cells, from its class probabilities for the target and the attribute.
Partition = Grid | Clusters


@dataclass(frozen=True, eq=False)
class FoldCells(Stage):
    """A row's cell under each fold's pair of models."""

    models: tuple[tuple[Scorer, Scorer], ...]  # of the target and of the attribute
    partition: Partition

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = [
            self.partition.cells(scores_of(of_target, x, rng), scores_of(of_attribute, x, rng))
            for of_target, of_attribute in self.models
        ]
        return np.stack(cells, axis=1)

    def sampled(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A release follows one fold at random, so only that one's models need to see the row."""
        folds, cells = rng.integers(len(self.models), size=len(x)), np.empty((len(x), 1), int)
        for rows in groups_of(folds):
            cells[rows] = replace(self, models=(self.models[folds[rows[0]]],))(x[rows], rng)
        return cells

    def unprotected_scores(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.mean([scores_of(of_target, x, rng) for of_target, _ in self.models], axis=0)

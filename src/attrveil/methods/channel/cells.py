"""Cross-fitted models of the target and the attribute, and the cells that their scores define."""

from typing import NamedTuple

import numpy as np

from attrveil.core.clustering import k_means
from attrveil.core.target import Number
from attrveil.encoders.cells import Clusters, FoldCells, Grid, Partition
from attrveil.methods.base import Task
from attrveil.methods.scorers import ScorerFitter, cross_fit

BANDS, PLACES, CLUSTERS = 48, 16, 240
CELL_ROWS = 15  # the least that a cell should have on average; with fewer, cells are made coarser


class FittedCells(NamedTuple):
    """The stage, and what it says of each training row by the models that did not see that row."""

    stage: FoldCells
    target_scores: np.ndarray
    attribute_scores: np.ndarray
    cells: np.ndarray


def fit_cells(
    task: Task, folds: int, fit_scorer: ScorerFitter, rng: np.random.Generator
) -> FittedCells:
    train, validation = task.for_scorers
    of_attribute = train.attribute_as_target(), validation.attribute_as_target(), task.classes
    problems = [(train, validation, task.targets), of_attribute]
    target, attribute = cross_fit(problems, folds, fit_scorer, rng)
    target_scores, attribute_scores = target.of_row, attribute.of_row
    models = zip(target.models, attribute.models, strict=True)

    partition = _partition(target_scores, attribute_scores, isinstance(task.target, Number), rng)
    cells = partition.cells(target_scores, attribute_scores)
    return FittedCells(FoldCells(tuple(models), partition), target_scores, attribute_scores, cells)


def _partition(
    target: np.ndarray, attribute: np.ndarray, is_number: bool, rng: np.random.Generator
) -> Partition:
    targets, classes = target.shape[1], attribute.shape[1]
    if targets == classes == 2:
        return _grid(target[:, 1], attribute[:, 1])
    count = max(min(CLUSTERS, len(target) // CELL_ROWS), 2 * (targets + classes))
    # A skewed number uses little of its range, and would hardly count beside the attribute.
    stretch = 0.5 / max(float(target[:, 1].std()), 1e-3) - 1 if is_number else 0
    return Clusters(k_means(Clusters.points(target, attribute, stretch), count, rng), stretch)


def _grid(target: np.ndarray, attribute: np.ndarray) -> Grid:
    def quantiles(values: np.ndarray, parts: int) -> np.ndarray:
        return np.quantile(values if len(values) else [0], np.arange(1, parts) / parts)

    fineness = min(1, np.sqrt(len(target) / (BANDS * PLACES * CELL_ROWS)))
    band_count, places = max(2, round(fineness * BANDS)), max(2, round(fineness * PLACES))
    # An edge at one half lets an unconstrained channel make exactly the model's own decisions.
    edges = np.unique([*quantiles(target, band_count), 0.5])
    bands = np.searchsorted(edges, target)
    cuts = [quantiles(attribute[bands == band], places) for band in range(len(edges) + 1)]
    return Grid(edges, np.array(cuts))

"""Cross-fitted models of the target and the attribute, and the cells that their scores define."""

import logging
from typing import NamedTuple

import numpy as np

from attrveil.core.clustering import k_means
from attrveil.core.progress import counted
from attrveil.core.randomness import draw_seed
from attrveil.core.target import Number
from attrveil.encoders.cells import Clusters, FoldCells, Grid, Partition, scores_of
from attrveil.methods.base import Task
from attrveil.methods.scorers import ScorerFitter

log = logging.getLogger(__name__)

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
    target_scores = np.empty((len(train), task.targets))
    attribute_scores = np.empty((len(train), task.classes))
    fold_of = rng.permutation(len(train)) % folds
    models = []
    for fold in range(folds):
        log.info("Fold %d of %d", fold + 1, folds, extra=counted(fold, folds))
        held = fold_of == fold
        rest = train.take(~held)
        of_target = fit_scorer(rest, validation, task.targets, draw_seed(rng))
        of_attribute = fit_scorer(
            rest.attribute_as_target(),
            validation.attribute_as_target(),
            task.classes,
            draw_seed(rng),
        )
        target_scores[held] = scores_of(of_target, train.x[held], rng)
        attribute_scores[held] = scores_of(of_attribute, train.x[held], rng)
        models.append((of_target, of_attribute))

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

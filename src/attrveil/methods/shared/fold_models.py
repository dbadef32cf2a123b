"""Cross-fitted models of the target and the attribute, and the cells that their scores define."""

import logging

import numpy as np

from attrveil.encoders import cells
from attrveil.encoders.cells import Clusters, FoldCells, Grid, Partition, Scorer
from attrveil.encoders.stages import Network, flatten
from attrveil.evaluation.boosting import boost
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.clustering import k_means
from attrveil.networks.blueprints import Mlp
from attrveil.randomness import draw_seed
from attrveil.training.schedule import Schedule
from attrveil.training.supervised import Examples, fit_classifier

log = logging.getLogger(__name__)

BANDS, PLACES, CLUSTERS = 48, 16, 240
CELL_ROWS = 15  # on average. With fewer, the cells are made coarser.
TREES = {"learning_rate": 0.2, "num_leaves": 8, "min_data_in_leaf": 10, "lambda_l2": 1.0}
HIDDEN = (512,)


def _trees(train: Examples, check: Examples, classes: int, seed: int) -> Scorer:
    return boost(train, check, classes, seed, patience=15, **TREES).model_to_string()


def _network(train: Examples, check: Examples, classes: int, seed: int) -> Scorer:
    blueprint = Mlp(train[0].shape[1:], HIDDEN, classes)
    epochs = int(np.clip(250_000 / len(train[0]), 10, 60))  # few rows need more passes
    schedule = Schedule(
        optimiser="adam",
        learning_rate=0.001,
        weight_decay=0.001,
        batch_size=256,
        epochs=epochs,
        decay_every=epochs * 2 // 5,
    )
    return Network.of(blueprint, fit_classifier(blueprint, schedule, train, check, seed))


SCORERS = {"trees": _trees, "network": _network}


def fit_cells(
    task: Task, folds: int, kind: str, rng: np.random.Generator
) -> tuple[FoldCells, np.ndarray, np.ndarray, np.ndarray]:
    """The fitted stage, then the training rows' out-of-fold P(y|x), P(a|x) and cell."""
    (x, *labels), (check_x, *check_labels) = task.train.map(flatten), task.validation.map(flatten)
    scores = [np.empty((len(x), classes)) for classes in (task.targets, task.classes)]
    fold_of = rng.permutation(len(x)) % folds
    models = []
    for fold in range(folds):
        log.info("Fold %d of %d", fold + 1, folds)
        held, pair = fold_of == fold, []
        for label, check, score in zip(labels, check_labels, scores, strict=True):
            train, classes = (x[~held], label[~held]), score.shape[1]
            pair.append(SCORERS[kind](train, (check_x, check), classes, draw_seed(rng)))
            score[held] = cells.scores(pair[-1], x[held], rng)
        models.append((pair[0], pair[1]))
    target, attribute = scores
    partition = _partition(target, attribute, rng)
    return FoldCells(tuple(models), partition), target, attribute, partition.cells(*scores)


def _partition(target: np.ndarray, attribute: np.ndarray, rng: np.random.Generator) -> Partition:
    if not target.shape[1] == attribute.shape[1] == 2:
        count = max(
            min(CLUSTERS, len(target) // CELL_ROWS), 2 * (target.shape[1] + attribute.shape[1])
        )
        return Clusters(k_means(Clusters.points(target, attribute), count, rng))

    def quantiles(values: np.ndarray, parts: int) -> np.ndarray:
        return np.quantile(values if len(values) else [0], np.arange(1, parts) / parts)

    fineness = min(1, np.sqrt(len(target) / (BANDS * PLACES * CELL_ROWS)))
    steps, places = (max(2, round(fineness * most)) for most in (BANDS, PLACES))
    # An edge at one half lets an unconstrained channel make exactly the model's own decisions.
    edges = np.unique([*quantiles(target[:, 1], steps), 0.5])
    bands = np.searchsorted(edges, target[:, 1])
    cuts = [quantiles(attribute[bands == band, 1], places) for band in range(len(edges) + 1)]
    return Grid(edges, np.array(cuts))

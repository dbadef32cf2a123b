"""Models that score a row's classes, for the methods that build on such scores."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from attrveil.core.arrays import looks_like_embeddings
from attrveil.core.dataset import Split
from attrveil.core.progress import counted
from attrveil.core.randomness import draw_seed
from attrveil.encoders.cells import Scorer, scores_of
from attrveil.encoders.stages import Network
from attrveil.networks.blueprints import Mlp
from attrveil.training.boosting import boost
from attrveil.training.perceptron import fit_perceptron
from attrveil.training.schedule import Schedule

log = logging.getLogger(__name__)

TREES = {"learning_rate": 0.2, "num_leaves": 8, "min_data_in_leaf": 10, "lambda_l2": 1.0}
HIDDEN = (512,)

ScorerFitter = Callable[[Split, Split, int, int], Scorer]  # train, validation, classes and seed


class Scores(NamedTuple):
    """A model for each fold, and each training row's scores by the one that did not see it."""

    models: tuple[Scorer, ...]
    of_row: np.ndarray


def cross_fit(
    problems: Sequence[tuple[Split, Split, int]],
    folds: int,
    fit_scorer: ScorerFitter,
    rng: np.random.Generator,
) -> list[Scores]:
    """Each problem is training rows, validation rows and classes. They share their folds."""
    rows = len(problems[0][0])
    fold_of = rng.permutation(rows) % folds
    models: list[list[Scorer]] = [[] for _ in problems]
    scores = [np.empty((rows, classes)) for _, _, classes in problems]
    for fold in range(folds):
        log.info("Fold %d of %d", fold + 1, folds, extra=counted(fold, folds))
        held = fold_of == fold
        for (train, validation, classes), own, of_row in zip(problems, models, scores, strict=True):
            own.append(fit_scorer(train.take(~held), validation, classes, draw_seed(rng)))
            of_row[held] = scores_of(own[-1], train.x[held], rng)
    return [Scores(tuple(own), of_row) for own, of_row in zip(models, scores, strict=True)]


def scorer_fitter(kind: Literal["auto", "trees", "network"], x: np.ndarray) -> ScorerFitter:
    if kind == "auto":
        kind = "network" if looks_like_embeddings(x) else "trees"
    return _network if kind == "network" else _trees


def _trees(train: Split, validation: Split, classes: int, seed: int) -> Scorer:
    text = boost(train, validation, classes, seed, patience=15, **TREES).model_to_string()
    # That line has each feature's least and greatest value, which are some person's own.
    ranges = " ".join(["none"] * train.x.shape[1])
    return re.sub(r"(?m)^feature_infos=.*$", f"feature_infos={ranges}", text)


def _network(train: Split, validation: Split, classes: int, seed: int) -> Scorer:
    blueprint = Mlp(train.x.shape[1:], HIDDEN, classes)
    epochs = int(np.clip(250_000 / len(train), 10, 60))  # few rows need more passes
    schedule = Schedule(
        optimiser="adam",
        learning_rate=0.001,
        weight_decay=0.001,
        batch_size=256,
        epochs=epochs,
        decay_every=epochs * 2 // 5,
    )
    fitted = fit_perceptron(
        blueprint, schedule.for_rows(len(train)), lambda: train, validation, seed
    )
    return Network(blueprint, fitted.weights)

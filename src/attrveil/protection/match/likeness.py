"""How like the true rows their stand-ins are, and how much can still be learnt from them."""

from dataclasses import replace
from functools import partial

import numpy as np

from attrveil.core.arrays import correlation, ranks
from attrveil.core.dataset import Dataset, RowLimits, Split
from attrveil.core.randomness import stream
from attrveil.core.target import SingleLabel
from attrveil.evaluation.transfer import Probed, probe, use_kept
from attrveil.findings.outcome import ColumnLikeness
from attrveil.inputs.schema import Schema

TASKS = 12
MOST_ROWS: RowLimits = (20_000, 5_000, 20_000)
LEAST_GAIN = 0.05  # of AUC over chance, for a column to count as predictable from the others


def column_likeness(data: Dataset, released: Dataset, schema: Schema) -> list[ColumnLikeness]:
    """For a number, its rank correlation. For a category, its agreement beyond chance (κ).

    An embedding counts as one column.
    """
    true, stand_ins, embedded = data.test.x, released.test.x, data.embedded_features
    found, places = [], schema.places
    if embedded:
        own, theirs = true[:, embedded], stand_ins[:, embedded]
        mean = np.mean([correlation(*pair) for pair in zip(own.T, theirs.T, strict=True)])
        found.append(ColumnLikeness("the embedding", float(mean), _spread(own, theirs), None))
    for column in (c for c in schema.columns if places[c.name].start not in embedded):
        own, theirs = true[:, places[column.name]], stand_ins[:, places[column.name]]
        unchanged = float((own == theirs).all(axis=1).mean())
        if column.kind == "category":
            chance = float(own.mean(axis=0) @ theirs.mean(axis=0))
            likeness = (unchanged - chance) / (1 - chance) if chance < 1 else 0.0
        else:
            likeness = correlation(ranks(own[:, 0]), ranks(theirs[:, 0]))
            own, theirs = own[:, :1], theirs[:, :1]
        found.append(ColumnLikeness(column.name, likeness, _spread(own, theirs), unchanged))
    return found


def use_of_release(
    true: Dataset, stand_ins: Dataset, schema: Schema, seed: int
) -> tuple[float | None, list[str]]:
    """The share of the AUC over chance that the release keeps on made-up tasks, and their names."""
    true, stand_ins = true.head(MOST_ROWS), stand_ins.head(MOST_ROWS)
    if len(true.embedded_features) == true.train.x.shape[1]:
        return _use_of_embeddings(true.test.x, stand_ins.test.x, seed), []
    # A smaller gain could be chance, and then so would be the share of it that is kept.
    pairs, least_gain = [], LEAST_GAIN + 2 / np.sqrt(len(true.test))
    for name, place in list(schema.places.items())[:TASKS] if len(schema.columns) > 1 else ():
        predict = partial(_predict_column, name, place, true, seed)
        full = predict(true, true)
        if full.auc and full.auc - 0.5 >= least_gain:
            # The first way is blind to who got which stand-in. The second is helped by the matching
            # having seen the column. So the worse of the two counts.
            ways = predict(stand_ins, true), predict(stand_ins, stand_ins)
            pairs.append((min(ways, key=lambda way: way.auc or 0.5), full))
    kept_share = use_kept([kept for kept, _ in pairs], [full for _, full in pairs])
    return kept_share, [full.target for _, full in pairs]


def _predict_column(
    name: str, place: range, true: Dataset, seed: int, learnt_on: Dataset, tested_on: Dataset
) -> Probed:
    """Learn a column from the others in one dataset, and predict its true value from another's.

    The task is a person's side of the column's most even division.
    """
    values = true.train.x[:, place]
    medians = np.median(values, axis=0)
    cuts = np.where(medians < values.max(axis=0), medians, np.nextafter(medians, -np.inf))
    feature = np.argmin(np.abs((values > cuts).mean(axis=0) - 0.5))

    def task(split: Split) -> Split:
        y = (split.x[:, place[feature]] > cuts[feature]).astype(int)
        return Split(np.delete(split.x, place, axis=1), y, split.a)

    test = replace(task(tested_on.test), y=task(true.test).y)
    return probe(name, task(learnt_on.train), task(learnt_on.validation), test, seed)


def _use_of_embeddings(true: np.ndarray, stand_ins: np.ndarray, seed: int) -> float:
    """Each task is which of two random people a row is more like. True rows have an AUC of 1."""
    rng, halves, aucs = stream(seed, "tasks"), SingleLabel(("far", "near")), []
    for _ in range(4 * TASKS):
        first, second = true[rng.choice(len(true), 2, replace=False)]
        truth, score = true @ (first - second), stand_ins @ (first - second)
        y = (truth > np.median(truth)).astype(int)
        aucs.append(halves.auc(np.column_stack([-score, score]), y) or 0.5)
    return float(2 * np.mean(aucs) - 1)


def _spread(true: np.ndarray, stand_ins: np.ndarray) -> float:
    variance = true.var(axis=0).sum()
    return float(np.sqrt(stand_ins.var(axis=0).sum() / variance)) if variance else 1.0

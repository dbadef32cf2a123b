"""The attacker that asks a row's nearest neighbours."""

import numpy as np

from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.encoders.release import Guess

NEIGHBOURS = 25
MAX_REFERENCE_ROWS = 30_000  # keeps the search linear in the rows
GROUP, ROWS_AT_ONCE = 16, 128


def neighbours(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    """Each neighbour's vote is the inverse of its distance."""
    kept = train.take(stream(seed, "neighbours").permutation(len(train.a))[:MAX_REFERENCE_ROWS])

    def guess(z: np.ndarray) -> np.ndarray:
        places, distances = nearest(kept.x, z, min(NEIGHBOURS, len(kept)))
        votes = np.zeros((len(z), classes))
        np.add.at(votes, (np.arange(len(z))[:, None], kept.a[places]), 1 / (distances + 1e-12))
        return votes / votes.sum(axis=1, keepdims=True)

    return guess


def nearest(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the places of its nearest points, in no order, and their distances.

    They all lie in the `count` groups of points whose best members are nearest. Finding those
    first costs far less than ranking every point.
    """
    groups = max(count, -(-len(points) // GROUP))
    # A query with a 1 appended, times this, is the squared distance less the query's own length.
    table = np.zeros((points.shape[1] + 1, GROUP * groups), np.float32)
    table[-1] = np.finfo(np.float32).max
    table[:, : len(points)] = np.vstack([-2 * points.T, np.square(points).sum(axis=1)])
    places, distances = [], []
    for rows in np.array_split(queries, 1 + len(queries) // ROWS_AT_ONCE):
        scores = np.pad(rows.astype(np.float32), ((0, 0), (0, 1)), constant_values=1) @ table
        best = _least(scores.reshape(len(rows), GROUP, groups).min(axis=1), count)
        members = (best[:, :, None] + groups * np.arange(GROUP)).reshape(len(rows), GROUP * count)
        chosen = _least(np.take_along_axis(scores, members, axis=1), count)
        places.append(np.take_along_axis(members, chosen, axis=1))
        distances.append(np.linalg.norm(points[places[-1]] - rows[:, None], axis=2))
    return np.concatenate(places), np.concatenate(distances).astype(np.float64)


def _least(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(scores, count - 1, axis=1)[:, :count]

"""How much of the rows' geometry a release keeps."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

NEIGHBOURS, MOST_ROWS = 10, 10_000


def neighbours_kept(true: np.ndarray, released: np.ndarray) -> float:
    """The share of each row's nearest neighbours that are still so, by Euclidean distance."""
    before, after = (
        NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute")
        .fit(x[:MOST_ROWS])
        .kneighbors(return_distance=False)
        for x in (true, released)
    )
    return float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())

"""k-means, by SciPy: scikit-learn would add seconds of importing to every training job."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

START_ROWS = 4000


def k_means(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` distinct centres, started by k-means++ on a sample of the points."""
    sample = points[rng.permutation(len(points))[:START_ROWS]].astype(np.float64)
    centres, distances = [sample[0]], np.full(len(sample), np.inf)
    while len(centres) < count:
        distances = np.minimum(distances, ((sample - centres[-1]) ** 2).sum(axis=1))
        if not distances.any():
            break
        centres.append(sample[rng.choice(len(sample), p=distances / distances.sum())])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an empty cluster
        return kmeans2(points, np.array(centres, points.dtype), iter=20, minit="matrix")[0]

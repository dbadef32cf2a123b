"""The space in which distance stands for loss of use."""

import numpy as np

from attrveil.core.arrays import flatten

SAMPLE_ROWS = 20_000
SAMPLE_NUMBERS = 30_000_000


def sample_size(width: int) -> int:
    return min(SAMPLE_ROWS, SAMPLE_NUMBERS // width)


def main_directions(sample: np.ndarray, most: int, emphasis: float, seed: int) -> np.ndarray:
    """The leading principal directions as columns. Along them, the rows' variances add to 1.

    Each is stretched by its own deviation to the power `emphasis`. A stand-in cannot match its
    person in every direction, and the directions that many features share serve the most tasks.
    """
    from sklearn.utils.extmath import randomized_svd  # seconds to import

    sample = flatten(sample)
    count = min(most, *sample.shape)
    _, lengths, directions = randomized_svd(sample - sample.mean(axis=0), count, random_state=seed)
    deviations = lengths / np.sqrt(len(sample))
    stretch = deviations**emphasis
    weights = directions.T * stretch / (np.linalg.norm(stretch * deviations) or 1)
    return weights[:, lengths >= 1e-4 * lengths[0]]  # the others are rounding errors

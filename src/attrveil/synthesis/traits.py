"""A column's levels as vectors, between which distance stands for difference."""

import numpy as np

from attrveil.synthesis.levels import Levels

MIDDLE = 0.005, 0.995  # beyond these quantiles a number counts as no more extreme


def traits_of(levels: Levels, most_marks: int, marks_weight: float = 0.5) -> np.ndarray:
    """A row for each level. Over the people, the traits have mean 0, and variances that add to 1.

    A number counts by its rank and by its value. A common category counts by a mark of 0 or 1.
    A column of few numbers has both, and its marks then have that weight.
    """
    shares, count = levels.counts / levels.counts.sum(), len(levels.numbers)
    marks = np.arange(len(levels))[:, None] == levels.categories(most_marks)
    if count < 2:
        return _scaled(marks, shares)
    own = shares[:count] / shares[:count].sum()
    ranks, sizes = np.cumsum(own) - own / 2, levels.numbers / np.abs(levels.numbers).max()
    values = sizes.clip(*np.interp(MIDDLE, ranks, sizes))
    amounts = np.zeros((len(levels), 2))
    amounts[:count] = np.hstack([_scaled(ranks[:, None], own), _scaled(values[:, None], own)])
    # One blank in a thousand should not count as much as all the numbers do.
    has_few = marks[:count].any()
    marks = _scaled(marks, shares) * marks_weight if has_few else 2 * marks
    return _scaled(np.hstack([_scaled(amounts, shares), marks]), shares)


def _scaled(traits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = traits - (shares[:, None] * traits).sum(axis=0)
    return centred / (np.sqrt((shares[:, None] * centred**2).sum()) or 1)

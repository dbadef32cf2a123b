"""Published figures whose mean and spread are those of seeds that guess a constant."""

from typing import NamedTuple

import numpy as np

from attrveil.papers.published import Spread

SEEDS = 10  # of each figure in Table 6
# How near a mixture must come. The paper prints four decimals, and its sound seeds vary a little.
EXACTLY, NEARLY = 0.0002, 0.0003


class Mixture(NamedTuple):
    """So many `seeds` score `level`, and the rest `other_level`."""

    seeds: int
    level: float
    other_level: float

    @property
    def spread(self) -> Spread:
        seeds = np.repeat([self.level, self.other_level], [self.seeds, SEEDS - self.seeds])
        return float(seeds.mean()), float(seeds.std(ddof=1))


def constant_adversaries(published: Spread, majority: float) -> Mixture | None:
    """Each adversary always names one class. `majority` is the larger one's share."""
    mixtures = (Mixture(count, majority, 1 - majority) for count in range(SEEDS + 1))
    return _matching(published, list(mixtures), EXACTLY)


def constant_tasks(published: Spread, constant: float, unprotected: float) -> Mixture | None:
    """Some seeds score as a constant guess does, and the rest alike, as the mean requires."""
    mixtures = (
        Mixture(count, constant, (SEEDS * published[0] - count * constant) / (SEEDS - count))
        for count in range(1, SEEDS)
    )
    return _matching(published, [one for one in mixtures if one.other_level <= unprotected], NEARLY)


def _matching(published: Spread, mixtures: list[Mixture], within: float) -> Mixture | None:
    return next((one for one in mixtures if np.allclose(one.spread, published, 0, within)), None)

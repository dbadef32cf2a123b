"""Confidence limits for proportions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from attrveil.core.assessment import Estimate


def upper_limit(successes: ArrayLike, trials: ArrayLike, delta: float) -> np.ndarray:
    """Clopper–Pearson: the true proportion is above this with probability at most `delta`."""
    k, n = np.asarray(successes, float), np.asarray(trials, float)
    return np.where(k < n, betaincinv(k + 1, np.maximum(n - k, 1), 1 - delta), 1.0)


def lower_limit(successes: ArrayLike, trials: ArrayLike, delta: float) -> np.ndarray:
    return 1 - upper_limit(np.subtract(trials, successes), trials, delta)


def proportion(hits: np.ndarray) -> Estimate:
    """The share of true values."""
    successes, trials = hits.sum(), len(hits)
    low, high = lower_limit(successes, trials, 0.025), upper_limit(successes, trials, 0.025)
    return Estimate(float(successes / max(trials, 1)), float(low), float(high))


def difference(first: np.ndarray, second: np.ndarray, delta: float = 0.025) -> Estimate:
    """The difference of two independent shares of true values."""
    return difference_of_counts(first.sum(), len(first), second.sum(), len(second), delta)


def difference_of_counts(
    first: int, first_trials: int, second: int, second_trials: int, delta: float = 0.025
) -> Estimate:
    """The two shares' intervals are combined in quadrature.

    `delta` is the chance that the lower end is too high. It is set below 0.025 where one of many
    differences is picked out.
    """
    p, q = first / max(first_trials, 1), second / max(second_trials, 1)
    below = np.hypot(
        p - lower_limit(first, first_trials, delta), upper_limit(second, second_trials, delta) - q
    )
    above = np.hypot(
        upper_limit(first, first_trials, 0.025) - p, q - lower_limit(second, second_trials, 0.025)
    )
    return Estimate(float(p - q), float(p - q - below), float(p - q + above))

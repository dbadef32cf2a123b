"""Confidence limits for proportions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv


def upper_limit(successes: ArrayLike, trials: ArrayLike, delta: float) -> np.ndarray:
    """Clopper–Pearson: the true proportion is above this with probability at most `delta`."""
    k, n = np.asarray(successes, float), np.asarray(trials, float)
    return np.where(k < n, betaincinv(k + 1, np.maximum(n - k, 1), 1 - delta), 1.0)


def lower_limit(successes: ArrayLike, trials: ArrayLike, delta: float) -> np.ndarray:
    return 1 - upper_limit(np.subtract(trials, successes), trials, delta)


def proportion(hits: np.ndarray) -> tuple[float, float, float]:
    """The share of true values, and its 95% interval."""
    k, n = hits.sum(), len(hits)
    return float(k / max(n, 1)), float(lower_limit(k, n, 0.025)), float(upper_limit(k, n, 0.025))


def difference(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """The difference of two independent shares, and a 95% interval that combines theirs."""
    (p, p_low, p_high), (q, q_low, q_high) = proportion(first), proportion(second)
    below, above = np.hypot(p - p_low, q_high - q), np.hypot(p_high - p, q - q_low)
    return p - q, float(p - q - below), float(p - q + above)

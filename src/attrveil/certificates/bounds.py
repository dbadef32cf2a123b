"""Upper bounds on every attacker of a release of codes.

`a` holds each row's sensitive class, and a bound fails with probability `delta` at most.
"""

import numpy as np

from attrveil.certificates.intervals import lower_limit, upper_limit
from attrveil.core.arrays import one_hot, sums_by

DELTA = 0.05  # attrveil's own certificates have 95% confidence
DELTA_PRIOR, DELTA_CODES, DELTA_SUM = 0.005, 0.04, 0.005  # FARE's three steps share δ = 0.05


def tabulate(codes: np.ndarray, a: np.ndarray, classes: int) -> np.ndarray:
    """The number of rows of each (class, code).

    `codes` holds each row's code, or each row's code probabilities; the numbers are then expected.
    """
    if codes.ndim == 1:
        width = int(codes.max(initial=0)) + 1
        return np.bincount(a * width + codes, minlength=classes * width).reshape(classes, width)
    return sums_by(a, codes, classes)


def total_variations(table: np.ndarray) -> np.ndarray:
    """For each class, the distance between its code frequencies and those of the rest."""

    def frequencies(counts: np.ndarray) -> np.ndarray:
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)

    rest = table.sum(axis=0) - table
    return np.abs(frequencies(table) - frequencies(rest)).sum(axis=1) / 2


def slack(group_rows: np.ndarray, rows: int | np.ndarray, delta: float) -> np.ndarray:
    """What Hoeffding's inequality adds to the observed advantage of each group against the rest.

    It is infinite for a group that has none of the rows, or all of them.
    """
    with np.errstate(divide="ignore"):
        inverse_rows = 1 / group_rows + 1 / (rows - group_rows)
    return np.sqrt(np.log(1 / delta) / 2 * inverse_rows)


def advantage_bound(codes: np.ndarray, a: np.ndarray, classes: int, delta: float) -> float:
    observed = total_variations(tabulate(codes, a, classes))
    allowance = slack(np.bincount(a, minlength=classes), len(a), delta)
    return min(1.0, float((observed + allowance).max()))


def accuracy_bound(codes: np.ndarray, a: np.ndarray, classes: int, delta: float) -> float:
    best_lookup = tabulate(codes, a, classes).max(axis=0).sum()
    return float(upper_limit(best_lookup, len(a), delta))


def fare_bound(
    codes: np.ndarray, a: np.ndarray, code_count: int, train_a: np.ndarray, rng: np.random.Generator
) -> float:
    """FARE's bound on the advantage (Jovanović et al. 2023), to compare with ours. Two classes."""
    shares = lower_limit(np.bincount(train_a, minlength=2), len(train_a), DELTA_PRIOR / 2)
    if not shares.all():
        return 1.0
    first, second = np.array_split(rng.permutation(len(a)), 2)
    table = tabulate(one_hot(codes[first], code_count), a[first], 2)
    within_code = upper_limit(table, table.sum(axis=0), DELTA_CODES / code_count / 2)
    worst = (within_code / (2 * shares[:, None])).max(axis=0)
    allowance = np.ptp(worst) * np.sqrt(np.log(1 / DELTA_SUM) / (2 * len(second)))
    return min(1.0, float(2 * (worst[codes[second]].mean() + allowance) - 1))

"""The certificate of FARE (Jovanović et al. 2023), kept to compare with ours. Binary attributes."""

import numpy as np

from attrveil.certificates.bounds import tabulate
from attrveil.certificates.intervals import lower_limit, upper_limit
from attrveil.core.arrays import one_hot

# Its three steps share δ = 0.05.
DELTA_PRIOR, DELTA_CODES, DELTA_SUM = 0.005, 0.04, 0.005


def fare_bound(
    codes: np.ndarray, a: np.ndarray, code_count: int, train_a: np.ndarray, rng: np.random.Generator
) -> float:
    """An upper bound on any attacker's advantage, from held-out `codes` and their classes `a`."""
    shares = lower_limit(np.bincount(train_a, minlength=2), len(train_a), DELTA_PRIOR / 2)
    if not shares.all():
        return 1.0
    first, second = np.array_split(rng.permutation(len(a)), 2)
    table = tabulate(one_hot(codes[first], code_count), a[first], 2)
    within_code = upper_limit(table, table.sum(axis=0), DELTA_CODES / code_count / 2)
    worst = (within_code / (2 * shares[:, None])).max(axis=0)
    allowance = np.ptp(worst) * np.sqrt(np.log(1 / DELTA_SUM) / (2 * len(second)))
    return min(1.0, float(2 * (worst[codes[second]].mean() + allowance) - 1))

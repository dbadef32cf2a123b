"""The linear programmes of `channel`.

Each finds Q[cell, code], the chance that a row of a cell gets a code, with the least loss under a
budget. `loss` is indexed by (cell, code), and `counts` by (cell, sensitive class).
"""

import numpy as np
from scipy import sparse


def best_channel(
    loss: np.ndarray,
    counts: np.ndarray,
    limits: np.ndarray,
    membership: np.ndarray,
    peers: np.ndarray,
) -> np.ndarray:
    """Keeps the codes of each group g within a total variation of `limits[g]` from its peers'.

    That total variation is Σ_code max(0, gap_g · Q[:, code]), and each term gets a variable.
    """
    inside = counts @ membership
    codes, rest = loss.shape[1], counts @ peers - inside
    gaps = (inside / inside.sum(axis=0) - rest / rest.sum(axis=0)).T
    own = sparse.eye_array(len(gaps) * codes)
    return _solve(loss, counts, gaps, own, _summed(len(gaps), codes), limits)


def best_channel_for_accuracy(loss: np.ndarray, counts: np.ndarray, limit: float) -> np.ndarray:
    """The best attacker's accuracy, Σ_code max_a P(code, a), stays within `limit` if it can."""
    codes, joint = loss.shape[1], counts.T / counts.sum()
    of_code = sparse.kron(np.ones((len(joint), 1)), sparse.eye_array(codes))
    reachable = max(limit, joint.sum(axis=1).max() + 1e-9)
    return _solve(loss, counts, joint, of_code, _summed(1, codes), np.array([reachable]))


def _summed(rows: int, codes: int) -> sparse.sparray:
    """The matrix that sums each run of `codes` variables."""
    return sparse.kron(sparse.eye_array(rows), np.ones((1, codes)))


def _solve(
    loss: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    caps: sparse.sparray,
    totals: sparse.sparray,
    limits: np.ndarray,
) -> np.ndarray:
    """The best Q for which some u ≥ 0 has weights · Q ≤ caps · u and totals · u ≤ limits."""
    from scipy.optimize import linprog  # slow to import, and checking a setting should not wait

    (cells, codes), (terms, extras) = loss.shape, caps.shape
    solution = linprog(
        np.concatenate([loss.ravel() * cells, np.zeros(extras)]),
        A_ub=sparse.block_array(
            [[sparse.kron(weights, sparse.eye_array(codes)), -caps], [None, totals]]
        ),
        b_ub=np.concatenate([np.zeros(terms), limits]),
        A_eq=sparse.hstack([_summed(cells, codes), sparse.coo_array((cells, extras))]),
        b_eq=np.ones(cells),
    )
    if not solution.success:
        raise np.linalg.LinAlgError(f"the linear programme failed: {solution.message}")
    table = solution.x[: cells * codes].reshape(cells, codes).clip(min=0)
    # The programme is indifferent about a cell without rows, so that gets the commonest code.
    table[counts.sum(axis=1) == 0] = np.eye(codes)[(counts.sum(axis=1) @ table).argmax()]
    return table / table.sum(axis=1, keepdims=True)

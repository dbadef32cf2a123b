"""A forest whose cost does not grow with the classes, for releases on which boosting is too slow.

Each class gets a random code of signs. Trees that fit those codes split almost as trees that fit
the classes would (Joly, Geurts and Wehenkel 2014). The training rows in a row's leaves then vote.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.tree import ExtraTreeRegressor

from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.encoders.release import Guess

TREES, CODE_LENGTH, LEAF_ROWS = 100, 16, 3


def forest(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    rng = stream(seed, "forest")
    trees, votes = [], []
    for _ in range(TREES):
        codes = rng.choice([-1.0, 1.0], (classes, CODE_LENGTH))
        tree = ExtraTreeRegressor(
            min_samples_leaf=LEAF_ROWS, max_features="sqrt", random_state=rng.integers(2**31)
        ).fit(train.x, codes[train.a])
        places = tree.apply(train.x), train.a
        counts = sparse.csr_array((np.ones(len(train)), places), (tree.tree_.node_count, classes))
        trees.append(tree)
        votes.append(normalize(counts, "l1"))

    def guess(z: np.ndarray) -> np.ndarray:
        total = sparse.csr_array((len(z), classes))
        for tree, own in zip(trees, votes, strict=True):
            total += own[tree.apply(z)]
        return total.toarray() / TREES

    return guess

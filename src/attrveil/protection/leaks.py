"""What a set of features gives away, and which of its columns do."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from attrveil.data.dataset import Dataset
from attrveil.evaluation import measures
from attrveil.evaluation.attack import attack
from attrveil.evaluation.boosting import boost, class_probabilities
from attrveil.inputs.cohort import FEWEST_PEOPLE

# At most, of each split. A cohort's splits are shuffled, so their first rows are a random sample.
ATTACK_ROWS = 60_000, 20_000, 100_000
FIT_ROWS = 200_000, 50_000, None
COLUMN_ROWS = 10_000


def leak(data: Dataset, seed: int) -> dict[str, Any]:
    """The fresh attack and the majority floor."""
    sizes = sum(np.bincount(s.a, minlength=len(data.labels.sensitive)) for s in data.splits)
    small = np.flatnonzero(np.less(sizes, FEWEST_PEOPLE))
    found = attack(data.head(*ATTACK_ROWS) if data.train.x.ndim > 1 else data, seed)
    del found["validation_accuracies"]
    return found | {
        "majority_accuracy": float(np.mean(data.test.a == np.bincount(data.train.a).argmax())),
        "too_few_rows": [data.labels.sensitive[index] for index in small],
    }


def usefulness(scores: Dataset, seed: int) -> dict[str, Any]:
    """`scores` has the predicted probabilities of the target as its features."""
    commonest = np.bincount(scores.train.y).argmax()
    baseline = {"task_majority_accuracy": float(np.mean(scores.test.y == commonest))}
    return measures.utility(scores) | measures.floors(scores, seed) | baseline


def unprotected_scores(x: list[np.ndarray], data: Dataset, seed: int) -> list[np.ndarray]:
    """Boosted trees' predictions of the target from all the features, for each split."""
    train, validation, _ = data.head(*FIT_ROWS).splits
    classes = len(data.labels.target)
    booster = boost(train[:2], validation[:2], classes, seed, 20, learning_rate=0.1, num_leaves=15)
    return [class_probabilities(booster, features) for features in x]


def telling_columns(data: Dataset, places: dict[str, range]) -> list[dict[str, Any]]:
    """How well each column alone gives the attribute on validation rows, strongest first."""
    train, check, _ = data.head(COLUMN_ROWS, COLUMN_ROWS, 0).splits
    members = check.a[:, None] == np.unique(check.a)
    inside, outside = members.sum(axis=0), np.maximum((~members).sum(axis=0), 1)
    found: list[dict[str, Any]] = []
    for name, place in places.items():
        leaves = max(8, 2 * len(data.labels.sensitive), len(place))
        tree = DecisionTreeClassifier(
            max_leaf_nodes=leaves, class_weight="balanced", random_state=0
        )
        guessed = tree.fit(train.x[:, place], train.a).predict(check.x[:, place])
        claims = guessed[:, None] == np.unique(check.a)
        gaps = (claims & members).sum(axis=0) / inside - (claims & ~members).sum(axis=0) / outside
        merits = gaps - 1.5 * np.sqrt(1 / inside + 1 / outside)  # three standard errors at most
        if merits.max() > 0:
            exact = bool(np.mean(guessed == check.a) >= 0.995 and gaps[merits.argmax()] > 0.95)
            found.append(
                {"column": name, "advantage": float(gaps[merits.argmax()]), "determines": exact}
            )
    return sorted(found, key=lambda column: -column["advantage"])[:10]

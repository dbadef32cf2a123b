"""Our own logistic regression and AUC, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from attrveil.core.randomness import draw_codes, stream
from attrveil.core.target import SingleLabel
from attrveil.evaluation.logistic import fit_logistic


@pytest.mark.parametrize("c", [0.01, 1])
@pytest.mark.parametrize("classes", [2, 3, 30])
def test_the_chances_and_their_auc_are_scikit_learns(classes, c):
    rng, target = stream(classes), SingleLabel(tuple(map(str, range(classes))))
    x = rng.normal(size=(2000, 8))
    a = draw_codes(target.from_logits(x @ rng.normal(size=(8, classes)) / 2), rng)
    ours = fit_logistic(x, a, classes, c)(x)
    assert np.allclose(
        ours, LogisticRegression(C=c, tol=1e-8).fit(x, a).predict_proba(x), atol=0.01
    )
    with_ties = ours.round(1)
    assert target.auc(with_ties, a) == pytest.approx(roc_auc_score(np.eye(classes)[a], with_ties))


def test_a_class_without_rows_gets_next_to_no_chance():
    x = stream(0).normal(size=(500, 2))
    chances = fit_logistic(x, 2 * (x[:, 0] > 0), 3, 1)(x)
    assert chances[:, 1].max() < 0.01
    assert np.mean(chances.argmax(axis=1) == 2 * (x[:, 0] > 0)) > 0.98

"""Each method against its equation."""

import numpy as np
import pytest
import torch
from scipy.linalg import eigh
from scipy.stats import laplace
from sklearn.decomposition import PCA
from synthetic import fitted as trial_of
from synthetic import make_dataset, make_task, rows_of
from torch import nn
from torch.distributions import Categorical

from attrveil.core.arrays import mean_and_scale, one_hot
from attrveil.core.randomness import stream
from attrveil.data import adult
from attrveil.methods.linear.base import LinearFilter
from attrveil.methods.registry import find_method
from attrveil.training.game import Batch
from attrveil.training.schedule import Schedule

DATA = make_dataset()
X = DATA.train.x - DATA.train.x.mean(axis=0, dtype=float)
Y, A = one_hot(DATA.train.y, 2), one_hot(DATA.train.a, 2)


def method(name, **settings):
    return find_method(name).model_validate({k.rstrip("_"): v for k, v in settings.items()})


def alignment(first, second):
    """|cos| between corresponding columns."""
    lengths = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return np.abs((first * second).sum(axis=0)) / lengths


@pytest.mark.parametrize(
    ("fitted", "on_loss", "on_entropy"),
    [
        (method("norm-train"), 0, 0),
        (method("grl", lambda_=0), 0, 0),
        (method("grl", lambda_=3), 3, 0),
        (method("alt-up", lambda_=3), 3, 0),
        (method("max-ent", lambda_=3), 0, 3),
        (method("max-ent", lambda_=3, objective="both"), 3, 3),
        (method("max-ent", lambda_=3, objective="unscaled"), 3, 1),
    ],
)
def test_each_player_descends_its_own_loss(fitted, on_loss, on_entropy):
    torch.manual_seed(0)
    net = nn.ModuleDict(
        {"encoder": nn.Linear(12, 5), "task": nn.Linear(5, 2), "adversary": nn.Linear(5, 2)}
    )
    batch = Batch(*map(torch.tensor, (DATA.test.x, DATA.test.y, DATA.test.a)))
    z = net["encoder"](batch.x)
    task = nn.functional.cross_entropy(net["task"](z), batch.y)
    attack = nn.functional.cross_entropy(net["adversary"](z), batch.a)
    entropy = Categorical(logits=net["adversary"](z)).entropy().mean()
    losses = {
        "encoder": task - on_loss * attack - on_entropy * entropy,
        "task": task,
        "adversary": attack,
    }

    for loss, players in fitted.moves(net, batch):
        for player in players:
            [ours] = torch.autograd.grad(loss.mean(), net[player].weight, retain_graph=True)
            [expected] = torch.autograd.grad(
                losses.pop(player), net[player].weight, retain_graph=True
            )
            assert torch.allclose(ours, expected, atol=1e-6)
    assert not losses


def test_pca_equals_scikit_learns():
    ours = method("pca", components=5).directions(X, Y, A)
    assert np.allclose(alignment(ours, PCA(5).fit(X).components_.T), 1)


def test_ppls_equals_the_dense_recursion():
    s, m, loadings = X.T @ Y, X.T @ A, np.empty((12, 0))
    for _ in range(4):
        rest = s - loadings @ np.linalg.pinv(loadings) @ s
        w = np.linalg.eigh(rest @ rest.T - 2 * m @ m.T)[1][:, -1]
        loadings = np.column_stack([loadings, X.T @ X @ w / (w @ X.T @ X @ w)])
    assert np.allclose(
        alignment(method("ppls", components=4, lambda_=2).directions(X, Y, A), loadings), 1
    )


def test_plda_solves_the_generalised_problem_and_breaks_ties_by_variance():
    def scatter(labels):
        means = [(np.mean(labels == c), X[labels == c].mean(axis=0)) for c in (0, 1)]
        return sum(share * np.outer(mean, mean) for share, mean in means) + 1e-3 * np.eye(12)

    c_y, c_a = scatter(DATA.train.y), scatter(DATA.train.a)
    ours = method("plda", components=12).directions(X, Y, A)
    ratios = eigh(c_y, c_a, eigvals_only=True)[::-1]
    assert np.allclose(c_y @ ours, c_a @ ours * ratios, atol=1e-8)
    assert np.all(np.diff((X @ ours[:, 1:-1]).var(axis=0)) < 0)


class Collinear(LinearFilter):
    """Only the small difference of its two outputs tells the target."""

    def directions(self, x, y, a):
        return np.eye(12)[:, [5, 5]] + 1e-3 * np.eye(12)[:, [0, 1]]


@pytest.mark.parametrize("linear", [Collinear(), method("ppls"), method("plda"), method("pca")])
def test_a_filters_head_does_as_well_as_a_probe(linear):
    trial = trial_of(linear, DATA)
    [row] = rows_of(trial)
    assert row["validation_task_accuracy"] > row["validation_probe_task_accuracy"] - 0.02 > 0.9
    assert row["task_commonest_share"] < 0.6
    variances = np.linalg.eigvalsh(np.cov(trial.features.train.x, rowvar=False, ddof=0))
    assert set(variances.round(3)) <= {0, 1}


def test_leace_equalises_the_groups_means_at_every_scale(raw_adult):
    data = adult.prepare(raw_adult, "gender")
    [encoder] = method("leace").fit(make_task(data, Schedule(epochs=1)), [0])
    x, a = data.train.x, data.train.a

    def gap(z):
        standard = (z - z.mean(axis=0)) / mean_and_scale(z)[1]
        return np.abs(standard[a == 0].mean(axis=0) - standard[a == 1].mean(axis=0)).max()

    assert gap(x) > 1
    assert gap(encoder.transform(x, "plain", stream(0))) < 1e-3


def test_ldp_reports_the_worst_likelihood_ratio_of_its_noise():
    [encoder] = method("ldp", noise=2, clip=1.5).fit(make_task(DATA), [0])
    high, low = (
        encoder.transform(np.full((20000, 12), v), "plain", stream(0)) for v in (99.0, -99.0)
    )
    (top, scale), (bottom, _) = laplace.fit(high.ravel()), laplace.fit(low.ravel())
    assert encoder.facts["epsilon"] == pytest.approx(12 * (top - bottom) / scale, rel=0.02)
    assert encoder.facts["epsilon"] == 18

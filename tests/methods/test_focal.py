"""The mathematics of the focal paper and its baselines."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orth
from synthetic import FAST, make_dataset, make_task
from torch import nn
from torch.distributions import Bernoulli, Normal, kl_divergence

from attrveil.core.arrays import one_hot
from attrveil.core.randomness import stream
from attrveil.core.target import MultiLabel
from attrveil.methods.kernel_sarl import KernelSarl
from attrveil.methods.two_stream.base import ENCODER
from attrveil.methods.two_stream.entropy_vae import EntropyVae, from_uniform
from attrveil.methods.two_stream.focal_entropy import (
    FocalEntropy,
    divergence,
    focus,
    off_centred,
    top,
)
from attrveil.methods.two_stream.gaussian import Gaussian
from attrveil.methods.two_stream.ml_vae import MlVae, pooled
from attrveil.methods.two_stream.odr import Odr
from attrveil.papers.focal.paper import FocalSetup
from attrveil.papers.focal.remapping import hubs, remapping
from attrveil.papers.focal.streams import correlation_ratio
from attrveil.training.descent import GroupedDescent
from attrveil.training.game import Batch
from attrveil.training.rows import DeviceRows

DATA = make_dataset(targets=3, classes=6)
SETUP = FocalSetup(latent=4, stream=8, dropout=0, pretraining=1, burn_in=1)
GROUPS = st.tuples(st.integers(1, 12), st.integers(1, 100))


def mask(inside, outside):
    return (torch.arange(inside + outside) < inside)[None]


@given(GROUPS)
def test_tau_is_equation_7_or_splits_the_mass_equally(sizes):
    a, b = sizes
    [tau], [equal] = focus(mask(a, b), "equation"), focus(mask(a, b), "equal")
    assert tau.tolist() == pytest.approx(
        [b / (a * a + b * a)] * a + [a / (b * b + a * b)] * b, rel=1e-4
    )
    assert (tau.sum(), equal.sum(), equal[:a].sum()) == pytest.approx((1, 1, 0.5), rel=1e-4)


@pytest.mark.parametrize("sizes", [(0, 5), (5, 0)])
def test_tau_is_uniform_without_two_groups(sizes):
    assert focus(mask(*sizes), "equation").tolist() == [pytest.approx([0.2] * 5)]


@pytest.mark.parametrize("measure", [divergence, off_centred])
@given(GROUPS, st.sampled_from(["equation", "equal"]), st.sampled_from([0.05, 1, 30]))
def test_each_objective_is_best_exactly_at_tau(measure, sizes, mass, distance):
    torch.manual_seed(0)
    tau = focus(mask(*sizes), mass).double()
    tau /= tau.sum()
    assert measure(tau.log(), tau).item() == pytest.approx(0, abs=1e-12)
    logits = (tau.log() + distance * torch.randn(50, sum(sizes))).requires_grad_()
    losses = measure(logits, tau)
    assert (losses > 0).all()
    assert torch.autograd.grad(losses.sum(), logits)[0].isfinite().all()


def test_the_top_scores_are_the_similar_classes():
    scores = torch.tensor([[3.0, 1, 2, 0], [0, 1, 2, 3]])
    assert top(scores, 2).int().tolist() == [[1, 0, 1, 0], [0, 0, 1, 1]]


def test_the_divergences_equal_torchs():
    torch.manual_seed(0)
    logits = torch.randn(5, 6)
    bits = kl_divergence(Bernoulli(logits=logits), Bernoulli(0.5)).mean(dim=1)
    assert torch.allclose(from_uniform(MultiLabel.class_logits(logits)), bits, atol=1e-6)
    code = Gaussian.of(logits)
    expected = kl_divergence(Normal(code.mean, (code.log_variance / 2).exp()), Normal(2, 1))
    assert torch.allclose(code.divergence(2), expected.sum(dim=1), atol=1e-5)


def gradients(method, a=DATA.test.a, y=DATA.test.y, epoch=5, scramble=None):
    """What each player descends in one batch, summed over the moves."""
    task = make_task(DATA, focal=SETUP)
    moves = method.objective(task, 0)
    torch.manual_seed(0)
    net = nn.ModuleDict({name: b.build() for name, b in method.players(task).items()})
    for parameter in net[scramble].parameters() if scramble else ():
        parameter.data *= 1.5
    found = {}
    for loss, players in moves(net, Batch(*map(torch.tensor, (DATA.test.x, y, a)), epoch)):
        for name in players:
            parts = torch.autograd.grad(
                loss.mean(), list(net[name].parameters()), retain_graph=True, materialize_grads=True
            )
            found[name] = found.get(name, 0) + torch.cat([part.flatten() for part in parts])
    return found


def changed(first, second):
    return {name for name in first if not torch.allclose(first[name], second[name], atol=1e-6)}


@pytest.mark.parametrize(
    ("weight", "moved"),
    [("beta", {*ENCODER}), ("alpha", {*ENCODER}), ("elbo", {*ENCODER, "decoder"})],
)
def test_each_weight_moves_exactly_its_players(weight, moved):
    one, two = (gradients(FocalEntropy(k=2, **{weight: value})) for value in (1, 2))
    assert set(one) == {*ENCODER, *FocalEntropy.helpers}
    assert changed(one, two) == moved


def test_the_kl_and_the_reconstruction_can_be_weighted_apart():
    each = 5 / DATA.test.x.shape[1]
    both = gradients(EntropyVae(elbo=5))
    assert not changed(both, gradients(EntropyVae(kl=each, reconstruction=each)))
    assert changed(both, gradients(EntropyVae(elbo=5, kl=1))) == {*ENCODER}
    assert "decoder" in changed(both, gradients(EntropyVae(elbo=5, reconstruction=0)))


@pytest.mark.parametrize("adversary", ["adversary", "task adversary"])
def test_an_adversarys_own_loss_never_trains_the_encoder(adversary):
    def effect(**options):
        return changed(
            *(gradients(FocalEntropy(k=2), scramble=s, **options) for s in (None, adversary))
        )

    assert effect(epoch=0) == {adversary}, "in pre-training, only its own loss involves it"
    assert effect() == {adversary, "trunk", "target" if adversary == "adversary" else "residual"}


def test_uniform_tau_gives_entropy_vae():
    plain = gradients(EntropyVae())
    for measure in ("kl", "off-centred"):
        assert not changed(plain, gradients(FocalEntropy(k=3, measure=measure)))  # 3 of 6 classes
    assert changed(plain, gradients(FocalEntropy(k=2))) == {"trunk", "target"}


def test_the_weight_ramps_up_after_pre_training():
    setup = FocalSetup(pretraining=2, burn_in=3)
    assert [setup.ramp(epoch) for epoch in range(7)] == [0, 0, 0.25, 0.5, 0.75, 1, 1]
    assert setup.ramp(setup.settled) == 1 > setup.ramp(setup.settled - 1)


@pytest.mark.parametrize("source", ["labels", "pretrained"])
def test_similar_classes_are_found(source):
    data = make_dataset(targets=3, classes=6, nested=True)
    task = make_task(data, FAST.model_copy(update={"epochs": 8}), focal=FocalSetup())
    batch = Batch(*map(torch.tensor, (data.test.x, data.test.y, data.test.a)))
    similar = FocalEntropy(similar=source, k=2)._similar(task, 0)(batch, None)
    siblings = torch.arange(6) % 3 == batch.y[:, None]
    assert (similar == siblings).all(dim=1).float().mean() > (0.999 if source == "labels" else 0.6)


def test_odr_keeps_the_attribute_out_of_the_trunk_and_the_entropy_out_of_its_head():
    other = (DATA.test.a + 1) % 6
    assert changed(gradients(Odr()), gradients(Odr(), a=other)) == {"residual", "predictor"}
    assert changed(gradients(Odr()), gradients(Odr(**{"lambda": 3}))) == {"trunk", "target"}
    assert changed(gradients(Odr(), epoch=0), gradients(Odr(), epoch=3)) == {*ENCODER}


def test_ml_vae_never_shows_its_encoder_the_target():
    assert changed(gradients(MlVae()), gradients(MlVae(), y=(DATA.test.y + 1) % 3)) == {"task"}


def test_a_class_shares_the_product_of_its_gaussians():
    rows = Gaussian(torch.tensor([[0.0], [3], [7]]), torch.tensor([[1.0], [2], [5]]).log())
    content = pooled(rows, torch.tensor([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]]))
    assert content.mean.flatten().tolist() == pytest.approx([1, 1, 7])
    assert content.log_variance.exp().flatten().tolist() == pytest.approx([2 / 3, 2 / 3, 5])


def test_grouped_batches_hold_every_row_once_in_runs():
    split = replace(DATA.train, a=np.arange(800) % 100)
    order = GroupedDescent(4).order(DeviceRows([split], torch.device("cpu")), stream(0))
    assert sorted(order) == list(range(800))
    runs = split.a[order].reshape(-1, 4)
    assert (runs == runs[:, :1]).all()
    assert np.mean(runs[1:, 0] == runs[:-1, 0]) < 0.1


@pytest.mark.parametrize("weight", [0, 0.3, 0.6])
def test_kernel_sarl_spans_the_lowest_eigenvectors_of_the_dense_problem(weight):
    x, y, a = DATA.validation.x, DATA.validation.y, DATA.validation.a
    k = np.exp(-((x[:, None] - x[:30]) ** 2).sum(axis=2) / 30).astype(float)
    k -= k.mean(axis=0)
    s, t = (m - m.mean(axis=0) for m in (one_hot(a, 6), one_hot(y, 3)))
    basis = orth(k)
    values, vectors = np.linalg.eigh(basis.T @ (weight * s @ s.T - (1 - weight) * t @ t.T) @ basis)
    expected = basis @ vectors[:, values < -1e-6]
    ours = k @ KernelSarl(**{"lambda": weight}).directions(k, one_hot(y, 3), one_hot(a, 6))
    assert np.allclose(np.abs(ours.T @ expected), np.eye(2), atol=1e-4)


def test_no_epoch_before_the_end_of_the_burn_in_is_kept():
    wrong = replace(DATA.validation, y=(DATA.validation.y + 1) % 3)  # so the first epoch is best
    task = make_task(DATA, focal=SETUP.model_copy(update={"burn_in": 2}))
    task = replace(task, validation=wrong)
    [encoder] = EntropyVae(beta=0.1).fit(task, [0])
    z = encoder.transform(wrong.x, "mean", stream(0))
    kept = np.mean(encoder.releases["mean"].predict(z, stream(0)).argmax(axis=1) == wrong.y)
    curve = encoder.diagnostics["validation_accuracy"]
    assert kept == pytest.approx(curve[3])
    assert curve[0] > curve[3]


def test_a_sample_has_the_streams_mean_and_variance():
    [encoder] = EntropyVae().fit(make_task(DATA, focal=SETUP), [0])
    x = np.repeat(DATA.test.x[:1], 20_000, axis=0)
    mean, log_variance = np.split(encoder.features(x[:1], stream(0))[0, :8], 2)
    z = encoder.transform(x, "sample", stream(0))
    assert np.allclose(encoder.transform(x[:1], "mean", stream(0)), mean)
    assert np.allclose((z.mean(axis=0) - mean) / z.std(axis=0), 0, atol=0.03)
    assert np.allclose(z.var(axis=0), np.exp(log_variance), rtol=0.05)


def test_the_remapping_graph_and_its_hubs():
    a, guessed = np.array([0, 0, 1, 1, 2, 3, 3]), np.array([3, 3, 3, 1, 3, 0, 3])
    assert remapping(a, guessed) == {
        "edges": [[0, 3, 2], [1, 3, 1], [2, 3, 1], [3, 0, 1]],
        "average_degree": 1.5,
    }
    assert [(hub, list(rows)) for hub, rows in hubs(a, guessed)] == [
        (3, [0, 2, 4]),
        (0, [5]),
    ]


def test_the_correlation_with_identity_is_not_inflated_by_small_classes():
    rng, a = stream(0), np.arange(30_000) // 3
    own, noise = rng.normal(size=10_000)[a], rng.normal(size=len(a))
    found = correlation_ratio(np.column_stack([own, own + noise, noise]), a)
    assert found == pytest.approx([1, math.sqrt(0.5), 0], abs=0.1)


def test_a_latent_that_the_prior_has_swallowed_is_seen_to_be():
    task = make_task(make_dataset(), FAST.model_copy(update={"epochs": 8, "optimiser": "adam"}))
    alive, dead = (EntropyVae(kl=kl).fit_one(task, 0).facts for kl in (0, 5))
    assert (alive["active_dimensions"], alive["kl_nats"] > 10) == (32, True)
    assert (dead["active_dimensions"], dead["kl_nats"] < 0.1) == (0, True)

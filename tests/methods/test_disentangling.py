"""The objectives of the baselines that split a class code from a row's own."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from synthetic import FAST, make_dataset, make_task
from torch import nn
from torch.nn.functional import binary_cross_entropy, cross_entropy, mse_loss

from attrveil.methods.registry import find_method
from attrveil.methods.two_stream.base import ENCODER
from attrveil.methods.two_stream.gaussian import decode, encode, means
from attrveil.methods.two_stream.grouped import partners, strangers
from attrveil.papers.focal.paper import FocalSetup
from attrveil.training.game import Batch

DATA = make_dataset()
TASK = make_task(DATA, focal=FocalSetup(latent=4, stream=8, dropout=0))
# Two classes of two rows each, so that a row has just one partner. The second class's rows are
# equal, so that the first's have just one stranger.
X = torch.tensor(DATA.train.x[[0, 1, 2, 2]])
BATCH = Batch(X, torch.tensor([0, 1, 1, 0]), torch.tensor([0, 0, 1, 1]), places=torch.arange(4))


def played(name, batch=BATCH, **settings):
    """The networks, and the method's moves with the same noise at every call."""
    method = find_method(name).model_validate(settings)
    objective = method.objective(TASK, 0)
    torch.manual_seed(0)
    net = nn.ModuleDict({n: blueprint.build() for n, blueprint in method.players(TASK).items()})
    return net.eval(), list(objective(net, batch))


def first_rows_loss(name, **settings):
    net, moves = played(name, **settings)
    return net, moves[0].loss[0].item()


def swap_error(net):
    own, of_class = means(net, X)
    return mse_loss(decode(net, own[:1], of_class[1:2]), X[:1]).item()


def verdict(net, first, second, wanted):
    chance = net["discriminator"](torch.cat([first, second])[None]).sigmoid()
    return binary_cross_entropy(chance, torch.full_like(chance, wanted)).item()


def test_partners_share_a_class_and_strangers_do_not():
    a = torch.tensor([0, 1, 0, 2, 1, 0])
    drawn = torch.stack([partners(a) for _ in range(50)])
    assert [set(row) for row in drawn.T.tolist()] == [{2, 5}, {4}, {0, 5}, {3}, {1}, {0, 2}]
    assert all((a[strangers(a)] != a).all() for _ in range(50))


@pytest.mark.parametrize("name", ["szabo", "cycle-vae", "drnet", "lord", "d2ae"])
def test_the_target_reaches_only_the_heads(name):
    (_, moves), (_, others) = played(name), played(name, replace(BATCH, y=1 - BATCH.y))
    changed = [m.players for m, o in zip(moves, others, strict=True) if not m.loss.equal(o.loss)]
    assert changed == [("task", "adversary")]
    assert set(ENCODER) <= set(moves[0].players)


def test_szabo():
    net, (generating, discriminating, _) = played("szabo", **{"lambda": 0.3})
    own, of_class = means(net, X)
    [mixed] = decode(net, own[2:3], of_class[:1])
    expected = swap_error(net) + 0.3 * verdict(net, X[0], mixed, 1)
    assert generating.loss[0].item() == pytest.approx(expected, rel=1e-5)
    expected = verdict(net, X[0], X[1], 1) + verdict(net, X[0], mixed, 0)
    assert discriminating.loss[0].item() == pytest.approx(expected, rel=1e-5)


def test_drnet():
    net, (generating, discriminating, _) = played("drnet", similarity=7, **{"lambda": 0.3})
    pose, content = means(net, X)
    expected = swap_error(net) + 7 * mse_loss(content[0], content[1]).item()
    expected += 0.3 * verdict(net, pose[0], pose[1], 0.5)
    assert generating.loss[0].item() == pytest.approx(expected, rel=1e-5)
    expected = verdict(net, pose[0], pose[1], 1) + verdict(net, pose[0], pose[2], 0)
    assert discriminating.loss[0].item() == pytest.approx(expected, rel=1e-5)


def test_cycle_vae():
    net, neither = first_rows_loss("cycle-vae", style=0, cycle=0)
    with_style = first_rows_loss("cycle-vae", style=300, cycle=0)[1]
    divergence = encode(net, X)[0].divergence()[0].item()
    assert with_style - neither == pytest.approx(300 * divergence / X.shape[1], rel=1e-3)

    def reverse_cycle(batch):
        on, off = (played("cycle-vae", batch, cycle=weight)[1][0].loss for weight in (1e4, 0))
        return on - off

    assert (reverse_cycle(BATCH) > 1e-3).all()
    assert (reverse_cycle(replace(BATCH, x=X[[0] * 4])).abs() < 1e-3).all(), "one class code"


def test_d2ae():
    net, loss = first_rows_loss("d2ae", reconstruction=0, **{"lambda": 0.3})
    dispelled, distilled = means(net, X)
    expected = cross_entropy(net["predictor"](distilled)[0], BATCH.a[0])
    expected += 0.3 * cross_entropy(net["adversary"](dispelled)[0], torch.tensor([0.5, 0.5]))
    assert loss == pytest.approx(expected.item(), rel=1e-5)

    equal = replace(BATCH, x=X[[0] * 4])  # these have no spread, and so get no noise
    on, off = (played("d2ae", equal, reconstruction=w)[1][0].loss[0].item() for w in (1, 0))
    error = mse_loss(decode(net, dispelled, distilled)[0], X[0]).item()
    assert on - off == pytest.approx(2 * error, rel=1e-4)


def test_lords_noise_and_decay_move_the_class_into_the_shared_code():
    rng, a = np.random.default_rng(0), DATA.train.a
    x = (rng.normal(size=DATA.train.x.shape) + 2 * a[:, None] - 1).astype(np.float32)
    schedule = FAST.model_copy(update={"optimiser": "adam", "learning_rate": 0.01, "epochs": 20})
    task = make_task(
        replace(DATA, train=replace(DATA.train, x=x)), schedule, focal=TASK.recipe.streams
    )

    def gap_between_classes(**settings):
        codes = find_method("lord")(**settings).optimised_codes(task, 0)["rows"]
        own = codes(torch.arange(len(a))).numpy()
        return math.dist(own[a == 0].mean(axis=0), own[a == 1].mean(axis=0)) / own.std()

    assert gap_between_classes() < 0.5 * gap_between_classes(noise=0, decay=0)

import io
import tracemalloc
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from synthetic import FAST, make_dataset
from torch import nn

from attrveil.core.randomness import stream
from attrveil.core.target import SingleLabel
from attrveil.errors import InputError
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.training import checkpoint, loop
from attrveil.training.game import Move, cross_entropy, supervised
from attrveil.training.loop import Entry, train_models
from attrveil.training.private import PrivateDescent

DATA = make_dataset()
PLAIN = supervised({"net": Mlp((12,), (16,), 2)})


def entries(*seeds):
    return [Entry(seed, DATA.train, DATA.validation) for seed in seeds]


def weights(result):
    return nn.utils.parameters_to_vector(result.net.parameters()).detach()


@dataclass(frozen=True)
class Stateful(Blueprint):
    def build(self):
        return nn.Sequential(nn.Linear(12, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))


def game_with(change):
    def moves(net, batch):
        yield Move(cross_entropy(net["net"](change(batch.x)), batch.y), ("net",))

    return replace(PLAIN, moves=moves)


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_a_stack_equals_the_textbook_loop(optimiser):
    schedule = FAST.model_copy(
        update={"optimiser": optimiser, "weight_decay": 0.01, "decay_every": 2}
    )
    game = supervised(PLAIN.players, by_loss=True)
    stacked = train_models(game, entries(3, 7), schedule)[1]

    net = loop._initial_model(game, 7)["net"]
    kind, extra = (
        (torch.optim.SGD, {"momentum": 0.9}) if optimiser == "sgd" else (torch.optim.Adam, {})
    )
    stock = kind(net.parameters(), lr=schedule.learning_rate, weight_decay=0.01, **extra)
    decay = torch.optim.lr_scheduler.StepLR(stock, 2)
    x, y = torch.tensor(DATA.train.x), torch.tensor(DATA.train.y)
    for epoch in range(stacked.curve.argmax() + 1):
        for rows in torch.tensor(stream(7, "batches", epoch).permutation(len(x))).split(64):
            stock.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
            stock.step()
        decay.step()
    assert torch.allclose(
        weights(stacked), nn.utils.parameters_to_vector(net.parameters()), atol=1e-4
    )


@pytest.mark.parametrize(
    "game",
    [
        PLAIN,
        supervised({"net": Stateful()}),
        game_with(lambda x: x - x.mean(dim=0)),
        game_with(lambda x: x + torch.randn_like(x)),
    ],
    ids=["plain", "batch norm and dropout", "batch statistics", "noise"],
)
def test_a_seed_does_not_depend_on_its_block(game):
    block, [alone] = (
        train_models(game, entries(0, 1, 2), FAST),
        train_models(game, entries(1), FAST),
    )
    assert torch.allclose(weights(block[1]), weights(alone), atol=1e-5)
    assert not torch.allclose(weights(block[0]), weights(alone), atol=1e-2)


def test_keeps_the_best_validation_epoch_not_the_last():
    wrong = replace(DATA.validation, y=1 - DATA.validation.y)
    [result] = train_models(PLAIN, [Entry(0, DATA.train, wrong)], FAST)
    kept = SingleLabel.merit(result.net["net"](torch.tensor(wrong.x)), torch.tensor(wrong.y)).mean()
    assert kept.item() == pytest.approx(result.curve.max())
    assert result.curve.max() > result.curve[-1]


def test_one_diverging_seed_is_marked_and_spares_its_neighbour():
    poisoned = Entry(0, DATA.train.map(lambda x: x * np.float32("inf")), DATA.validation)
    bad, good = train_models(PLAIN, [poisoned, *entries(1)], FAST)
    assert (np.isnan(bad.curve).all(), np.isnan(good.curve).any()) == (True, False)
    assert torch.allclose(
        weights(good), weights(train_models(PLAIN, entries(1), FAST)[0]), atol=1e-5
    )


def test_a_loss_of_the_whole_batch_trains_each_seed_as_its_rows_losses_do():
    def moves(net, batch):
        yield Move(cross_entropy(net["net"](batch.x), batch.y).mean(), ("net",))

    whole, by_row = (
        train_models(g, entries(0, 1), FAST) for g in (replace(PLAIN, moves=moves), PLAIN)
    )
    assert torch.allclose(weights(whole[1]), weights(by_row[1]), atol=1e-5)


def test_a_loss_of_another_shape_is_refused():
    def moves(net, batch):
        yield Move(net["net"](batch.x), ("net",))

    with pytest.raises(ValueError, match="one loss a row"):
        train_models(replace(PLAIN, moves=moves), entries(0, 1), FAST)


@pytest.mark.parametrize(
    ("game", "optimiser", "descent"),
    [
        (PLAIN, "sgd", None),
        (PLAIN, "adam", None),
        (PLAIN, "sgd", PrivateDescent(1, 1)),
        (supervised({"net": Stateful()}), "sgd", None),
    ],
    ids=["sgd", "adam", "dpsgd", "batch norm and dropout"],
)
def test_an_interrupted_run_resumes_to_the_same_bits(
    game, optimiser, descent, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpoint, "LONGEST_WAIT", 0)
    schedule = FAST.model_copy(update={"optimiser": optimiser})
    calls, limit = 0, np.inf

    def counted(net, batch):
        nonlocal calls
        calls += 1
        if calls > limit:
            raise KeyboardInterrupt
        return game.moves(net, batch)

    watched = replace(game, moves=counted)
    unbroken = train_models(watched, entries(0, 1), schedule, descent)
    total, calls, limit = calls, 0, int(0.7 * calls)
    with pytest.raises(KeyboardInterrupt):
        train_models(watched, entries(0, 1), schedule, descent, tmp_path)
    calls, limit = 0, np.inf
    resumed = train_models(watched, entries(0, 1), schedule, descent, tmp_path)

    assert calls < 0.6 * total
    for first, second in zip(unbroken, resumed, strict=True):
        assert torch.equal(weights(first), weights(second))
        assert (first.steps, first.curve.tolist()) == (second.steps, second.curve.tolist())


@pytest.mark.parametrize(("megabytes", "saves"), [(0.1, 360), (200, 36), (3800, 2)])
def test_checkpoints_are_saved_by_time_and_large_ones_less_often(megabytes, saves, monkeypatch):
    now, times = 0, []
    monkeypatch.setattr(checkpoint, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(checkpoint, "atomically", lambda path: nullcontext(io.BytesIO()))
    tensor = SimpleNamespace(
        nbytes=megabytes * 2**20, cpu=lambda: times.append(now) or torch.ones(1)
    )
    saved = checkpoint.Checkpoint(None, {"weights": tensor})
    while now < 3600:
        saved.save_if_due()
        now += 1
    assert (times[0], len(times)) == (0, saves)


def test_a_checkpoint_is_saved_and_restored_without_a_copy_of_it_all(tmp_path):
    state = {str(index): torch.full((2**18,), float(index)) for index in range(32)}  # 1 MB each
    saved = checkpoint.Checkpoint(tmp_path / "state.npz", state)
    tracemalloc.start()
    saved.save()
    state["31"].zero_()
    saved.restore()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (state["31"] == 31).all()
    assert peak < 8 * 2**20


@pytest.mark.parametrize(("descent", "expected"), [(None, "tf32"), (PrivateDescent(1, 1), "ieee")])
def test_training_allows_tf32_unless_it_is_private(descent, expected, request):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"  # as transformers does. Reading `allow_tf32` would now raise.

    def allowed():
        return torch.backends.cuda.matmul.fp32_precision, torch.backends.cudnn.conv.fp32_precision

    before, seen = allowed(), set()
    train_models(game_with(lambda x: seen.add(allowed()) or x), entries(0), FAST, descent)
    assert (seen, allowed()) == ({(expected, expected)}, before)


@pytest.mark.parametrize("damage", [lambda b: b[:100], lambda b: b[:2000] + bytes(99) + b[2099:]])
def test_a_damaged_checkpoint_costs_time_only(tmp_path, damage, caplog):
    [first] = train_models(PLAIN, entries(0), FAST, checkpoint=tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert torch.equal(
        weights(first), weights(train_models(PLAIN, entries(0), FAST, checkpoint=tmp_path)[0])
    )
    assert "starting afresh" in caplog.text


@pytest.mark.parametrize(("used", "moved"), [("head", "net"), ("net", "head")])
def test_a_misnamed_player_is_named_beside_the_valid_ones(used, moved):
    def moves(net, batch):
        yield Move(batch.task_loss(net[used](batch.x)), (moved,))

    game = replace(PLAIN, players={"net": next(iter(PLAIN.players.values()))}, moves=moves)
    with pytest.raises(InputError, match=r"unknown player 'head'.*Valid: net"):
        train_models(game, entries(0, 1), FAST)

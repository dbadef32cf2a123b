"""The attacker who has the encoder, and a user's own."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from synthetic import dataset_of, fitted, make_dataset, rows_of

from attrveil.core.arrays import Form
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import GaussianSample
from attrveil.encoders.vectors import Vectors
from attrveil.engine.assessment import assess
from attrveil.engine.fitted import FittedEncoder
from attrveil.errors import InputError
from attrveil.evaluation.attack import attack
from attrveil.evaluation.protocol import Protocol
from attrveil.methods.registry import find_method


def test_many_draws_read_what_one_draw_of_each_row_cannot():
    rng, a = np.random.default_rng(0), np.arange(640) % 40
    x = np.hstack([0.5 * rng.normal(size=(40, 16))[a], np.zeros((640, 16))]).astype(np.float32)
    data, release = dataset_of(x, a % 2, a), Vectors((), (), stages=(GaussianSample(16),))
    data = replace(data, target=type(data.target)(()))
    [found] = assess(FittedEncoder(Encoder((), {}), data, 0), release, Protocol())
    others = dict(found.attack.validation_accuracies)
    assert others.pop("mlp on many draws") > max(others.values()) + 0.04
    assert found.attack.attacker == "mlp on many draws"


@pytest.mark.parametrize(
    ("name", "settings", "random"),
    [
        ("ldp", {}, ["plain", "quantised"]),
        ("entropy-vae", {}, ["sample", "sample-quantised"]),
        ("channel", {"max_advantage": 0.4, "folds": 2}, ["budget=0.4"]),
        ("pca", {}, []),
    ],
)
def test_just_the_random_releases_meet_them(name, settings, random, monkeypatch):
    monkeypatch.setattr("attrveil.evaluation.panels.MANY_DRAWS", 2000)
    rows = rows_of(fitted(find_method(name)(**settings), make_dataset(800), codes=4))
    met = [row["release"] for row in rows if "many draws" in str(row["validation_accuracies"])]
    assert met == random


def attacked_by(function, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(attacker=function))
    z = np.random.default_rng(0).normal(size=(800, 2)).astype(np.float32)
    z[:, 0] = np.arange(800) * 37 % 800  # the attribute is its parity, which no stock model finds
    data = dataset_of(z, np.arange(800) // 2 % 2, z[:, 0].astype(int) % 2)
    return attack(data, Form.VECTORS, Protocol(["mine:attacker"]), 0)


def test_a_users_attacker_joins_the_panel_and_cannot_spoil_its_rows(monkeypatch):
    def parity(train, validation, classes, seed):
        values = np.unique(np.concatenate([train.x[:, 0], validation.x[:, 0]]))
        step, start, flip = np.diff(values).min(), train.x[0, 0], train.a[0]
        train.x[:], train.a[:] = 0, 0
        return lambda z: np.eye(2)[(np.rint((z[:, 0] - start) / step).astype(int) + flip) % 2]

    found = attacked_by(parity, monkeypatch)
    assert (found.attacker, found.attack_accuracy.value) == ("mine:attacker", 1)
    assert found.validation_accuracies["mlp"] < 0.65


@pytest.mark.parametrize(
    "guess", [None, lambda z: z[:, 0] > 0, lambda z: np.full((len(z), 2), np.nan)]
)
def test_a_malformed_guess_does_not_pass_for_a_failed_attack(guess, monkeypatch):
    with pytest.raises(InputError, match="the attacker mine:attacker must"):
        attacked_by(lambda *_: guess, monkeypatch)

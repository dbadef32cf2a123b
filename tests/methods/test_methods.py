"""The contract that every method meets."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from synthetic import FAST, fitted, make_dataset, make_images, make_task, rows_of

from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Stage
from attrveil.errors import InputError
from attrveil.methods.linear.base import LinearFilter
from attrveil.methods.registry import METHODS, find_method
from attrveil.methods.two_stream.base import TwoStream

# `match` draws for a whole batch, and has its own tests.
ROW_BY_ROW = [name for name in METHODS if name != "match"]
KINDS = {
    "binary": make_dataset(),
    "many classes": make_dataset(targets=3, classes=4),
    "multi-label": make_dataset(targets=3, multilabel=True),
    "images": make_images(),
}
# So few rows support no small budget, and steps this large no large λ.
SETTINGS = {
    "grl": {"lambda": 0.05},
    "alt-up": {"lambda": 0.05},
    "entropy-vae": {"beta": 0.1},
    "focal-entropy": {"beta": 0.1, "k": 2},
    "ml-vae": {"style": 0.1},
    "cycle-vae": {"style": 0.1, "cycle": 0.1},
    "odr": {"lambda": 0.1},
    "ppls": {"components": 8},  # a few codes cannot cover many whitened dimensions
    "kernel-sarl": {"lambda": 0.2},
    "channel": {"max_advantage": 0.6},
    "fare": {"max_advantage": 0.6, "max_leaves": 6},
}


def method_called(name):
    return find_method(name).model_validate(SETTINGS.get(name, {}))


def releases(encoder, x):
    return {name: encoder.transform(x, name, stream(0)) for name in encoder.releases}


def rows_that_depend_on_others(encoder, x):
    """Replace all but the first rows by very different ones, and see which of the first change.

    Both calls get the same noise, so any change has come from the other rows.
    """
    others = x.copy()
    others[20:] = np.roll(x[:1], 1) if x.dtype == np.uint8 else 3 * x[:1] + 1
    changed = set()
    for name, release in encoder.releases.items():
        outputs = []
        for batch in (x, others):
            features = encoder.features(batch, stream(0))
            z = release.draw(features, stream(1))
            outputs.append([features, z, release.predict(z, stream(2))])
        for first, second in zip(*outputs, strict=True):
            same = np.isclose(first[:20], second[:20], atol=1e-5).reshape(20, -1).all(axis=1)
            changed |= {(name, row) for row in np.flatnonzero(~same)}
    return changed


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ROW_BY_ROW)
def test_learns_the_task_treats_each_row_by_itself_and_survives_saving(name, kind, tmp_path):
    data, method = KINDS[kind], method_called(name)
    if kind == "multi-label" and not method.takes_multilabel:
        with pytest.raises(InputError, match="multi-label"):
            method.refuse_unsuitable(data.target, data.attribute)
        return
    faster = {"optimiser": "adam", "learning_rate": 0.01} if isinstance(method, TwoStream) else {}
    schedule = FAST.model_copy(update={"epochs": 8, "learning_rate": 0.05} | faster)
    encoder = fitted(method, data, codes=32, schedule=schedule).encoder
    assert encoder.status == "ok"
    assert any(release.certifiable for release in encoder.releases.values())
    assert not rows_that_depend_on_others(encoder, data.test.x), "every certificate assumes this"

    encoder.save(tmp_path / "saved")
    suffixes = {path.suffix for path in (tmp_path / "saved").iterdir()}
    assert suffixes <= {".json", ".safetensors", ".txt"}
    loaded = Encoder.load(tmp_path / "saved")
    for release, z in releases(encoder, data.test.x).items():
        assert np.array_equal(z, loaded.transform(data.test.x, release, stream(0)))
        accuracy = data.target.accuracy(loaded.releases[release].predict(z, stream(0)), data.test.y)
        assert accuracy > (0.6 if "quantised" in release or release == "sample" else 0.75)


@dataclass(frozen=True, eq=False)
class Centred(Stage):
    def __call__(self, x, rng):
        return x - x.mean(axis=0)


def test_a_stage_that_uses_its_batch_is_caught():
    encoder = fitted(method_called("pca"), KINDS["binary"]).encoder
    faulty = replace(encoder, trunk=(Centred(), *encoder.trunk))
    assert len(rows_that_depend_on_others(faulty, KINDS["binary"].test.x)) == 20


@pytest.mark.parametrize("name", ROW_BY_ROW)
def test_a_seed_gives_one_result_whatever_its_block(name):
    data, method = make_dataset(), method_called(name)
    block, [alone] = method.fit(make_task(data), [0, 1]), method.fit(make_task(data), [1])
    for release, z in releases(alone, data.test.x).items():
        assert np.allclose(z, block[1].transform(data.test.x, release, stream(0)), atol=1e-4)
        scores = [e.releases[release].predict(z, stream(0)) for e in (alone, block[1])]
        assert np.allclose(*scores, atol=1e-4)


@pytest.mark.parametrize("kind", ["binary", "images"])
@pytest.mark.parametrize("name", [name for name in METHODS if find_method(name).shares_weights])
def test_a_weight_gives_one_result_whatever_it_shares_a_fit_with(name, kind):
    task, x = make_task(KINDS[kind].head((100, 50, 50))), KINDS[kind].test.x
    together = find_method(name)().fit_weights(task, [1, 0, 1], [0.9, 0.1, 0.1])
    [alone] = find_method(name)(**{"lambda": 0.1}).fit(task, [1])
    gaps = [
        np.abs(releases(one, x)["plain"] - releases(alone, x)["plain"]).max() for one in together
    ]
    assert gaps[2] < 1e-4 < 1e-3 < min(gaps[:2])


def test_kernel_sarl_trains_its_features_once_for_all_weights(tmp_path):
    task = replace(make_task(KINDS["images"].head((100, 50, 50))), checkpoints=tmp_path)
    first, second = find_method("kernel-sarl")().fit_weights(task, [0, 0], [0.1, 0.9])
    assert first.trunk[0].stages[0] is second.trunk[0].stages[0]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_data_can_be_assessed(kind):
    plain, quantised = rows_of(fitted(method_called("pca"), KINDS[kind], codes=16))
    assert plain["attack_accuracy"] > plain["majority_accuracy"] + 0.2
    assert "certified_advantage" not in plain
    assert quantised["certified_advantage"] > quantised["attack_advantage"]
    assert quantised["certified_accuracy"] > quantised["attack_accuracy"]
    assert quantised["attack_accuracy"] != plain["attack_accuracy"]
    assert ("theorem_3_2" in plain) == (kind in ("binary", "images"))


class Constant(LinearFilter):
    def directions(self, x, y, a):
        return np.zeros((x.shape[1], 2))


class Singular(LinearFilter):
    def directions(self, x, y, a):
        return np.linalg.inv(np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("method", "rate", "status"),
    [
        (Constant(), 0.01, "collapsed"),
        (Singular(), 0.01, "failed"),
        (method_called("alt-up"), 1e6, "diverged"),
    ],
)
def test_a_numerical_failure_is_a_row_with_a_status(method, rate, status):
    schedule = FAST.model_copy(update={"learning_rate": rate})
    rows = rows_of(fitted(method, make_dataset(), codes=4, schedule=schedule))
    assert {row["status"] for row in rows} == {status}

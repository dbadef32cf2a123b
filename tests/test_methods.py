"""The contract that every method meets."""

import numpy as np
import pytest
from synthetic import FAST, make_dataset, make_task

from attrveil.data.dataset import decide
from attrveil.encoders.assessment import assess
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes
from attrveil.errors import InputError
from attrveil.methods.shared.finishing import fit_or_fail, with_quantised
from attrveil.methods.shared.linear import LinearFilter
from attrveil.methods.shared.registry import find_method, method_names
from attrveil.methods.shared.two_streams import TwoStream
from attrveil.randomness import stream

KINDS = {
    "binary": {},
    "many classes": {"targets": 3, "classes": 4},
    "multi-label": {"targets": 3, "multilabel": True},
    "images": {"shape": (12, 1, 1)},
}
# So few rows support no small budget, and steps this large no large λ.
SETTINGS = {
    "grl": {"lambda": 0.05},
    "alt-up": {"lambda": 0.05},
    "entropy-vae": {"beta": 0.1},
    "focal-entropy": {"beta": 0.1, "k": 2},
    "ml-vae": {"style": 0.1},
    "odr": {"lambda": 0.1},
    "kernel-sarl": {"lambda": 0.2},
    "channel": {"max_advantage": 0.6},
    "fare": {"max_advantage": 0.6, "max_leaves": 6},
}


def method_called(name):
    return find_method(name).model_validate(SETTINGS.get(name, {}))


def releases(encoder, x):
    return {name: encoder.transform(x, name, stream(0)) for name in encoder.releases}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", method_names())
def test_learns_the_task_and_survives_saving(name, kind, tmp_path):
    data, method = make_dataset(**KINDS[kind]), method_called(name)
    if method.objection(data.labels):
        assert (kind, method.takes_multilabel) == ("multi-label", False)
        return
    faster = {"optimiser": "adam", "learning_rate": 0.01} if isinstance(method, TwoStream) else {}
    task = make_task(data, FAST.model_copy(update={"epochs": 8, "learning_rate": 0.05} | faster))
    encoder = with_quantised(method.fit(task, [0])[0], task, 32, 0)
    assert encoder.status == "ok"
    assert any(isinstance(release, Codes) for release in encoder.releases.values())

    encoder.save(tmp_path / "saved")
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} <= {
        ".json",
        ".safetensors",
        ".txt",
    }
    loaded = Encoder.load(tmp_path / "saved")
    for release, z in releases(encoder, data.test.x).items():
        assert np.array_equal(z, loaded.transform(data.test.x, release, stream(0)))
        scores = loaded.releases[release].predict(z, stream(0))
        accuracy = np.mean(decide(scores, data.labels.multilabel) == data.test.y)
        assert accuracy > (0.6 if "quantised" in release or release == "sample" else 0.75)


@pytest.mark.parametrize("name", method_names())
def test_a_seed_gives_one_result_whatever_its_block(name):
    data, method = make_dataset(), method_called(name)
    block, [alone] = method.fit(make_task(data), [0, 1]), method.fit(make_task(data), [1])
    for release, z in releases(alone, data.test.x).items():
        assert np.allclose(z, block[1].transform(data.test.x, release, stream(0)), atol=1e-4)
        scores = [e.releases[release].predict(z, stream(0)) for e in (alone, block[1])]
        assert np.allclose(*scores, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_data_can_be_assessed(kind):
    data = make_dataset(**KINDS[kind])
    task = make_task(data)
    plain, quantised = assess(
        with_quantised(method_called("pca").fit(task, [0])[0], task, 16, 0), data, 0
    )
    assert plain["attack_accuracy"] > plain["majority_accuracy"] + 0.2
    assert "certified_advantage" not in plain
    assert quantised["certified_advantage"] > quantised["attack_advantage"]
    assert quantised["certified_accuracy"] > quantised["attack_accuracy"]
    assert quantised["task_accuracy"] != plain["task_accuracy"]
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
    data = make_dataset()
    task = make_task(data, FAST.model_copy(update={"learning_rate": rate}))
    rows = assess(with_quantised(fit_or_fail(method, task, [0])[0], task, 4, 0), data, 0)
    assert {row["status"] for row in rows} == {status}


@pytest.mark.parametrize(
    ("file", "damage", "complaint"),
    [
        (
            "encoder.json",
            lambda b: b.replace(b'"format_version": 1', b'"format_version": 2'),
            "Upgrade",
        ),
        ("encoder.json", lambda b: b[:50], "damaged"),
        ("encoder.json", lambda b: b.replace(b'"Affine"', b'"os:system"'), "needs the class"),
        ("tensors.safetensors", lambda b: b[:50], "damaged"),
    ],
)
def test_a_damaged_or_newer_encoder_is_refused(tmp_path, file, damage, complaint):
    method_called("pca").fit(make_task(make_dataset()), [0])[0].save(tmp_path / "saved")
    path = tmp_path / "saved" / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=complaint):
        Encoder.load(tmp_path / "saved")

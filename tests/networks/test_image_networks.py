"""Learning from pixels."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from publishers import DIGITS, picture
from synthetic import dataset_of, fitted, make_task

from attrveil.core.arrays import Form, flatten
from attrveil.core.randomness import stream
from attrveil.evaluation.attack import attack
from attrveil.evaluation.protocol import Protocol
from attrveil.files.yaml_files import read_yaml
from attrveil.methods.linear.base import principal_axes
from attrveil.methods.registry import find_method
from attrveil.networks import layers
from attrveil.training.device import float_batch
from attrveil.training.rows import augmented
from attrveil.training.schedule import Schedule

PAPER = read_yaml(Path(__file__).parents[2] / "config/experiments/utkface.yaml")
ADAM = Schedule(epochs=6, batch_size=32, optimiser="adam", learning_rate=0.005)


def digits(rows=1600, side=16):
    """The target is whether the digit is 5 or more. The attribute shows as red."""
    a = stream(0).integers(2, size=rows)
    x = np.stack([picture(row, (side, side), 60 * a[row]) for row in range(rows)])
    order = stream(1).permutation(rows)
    y = (DIGITS.target[:rows] >= 5).astype(int)
    return dataset_of(x.transpose(0, 3, 1, 2)[order], y[order], a[order])


def accuracy(encoder, split):
    z = encoder.transform(split.x, "plain", stream(0))
    return np.mean(encoder.releases["plain"].predict(z, stream(0)).argmax(axis=1) == split.y)


@pytest.mark.parametrize(
    ("name", "settings", "least"),
    [
        ("norm-train", {}, 0.88),
        ("ldp", {"noise": 0.1}, 0.8),
        ("dpsgd", {"noise": 0.45}, 0.7),
        ("pca", {"components": 30}, 0.8),
    ],
)
def test_the_image_path_learns_digits(name, settings, least):
    data = digits()
    [encoder] = find_method(name)(**settings).fit(make_task(data, ADAM, hidden=(16, 32)), [0])
    assert accuracy(encoder, data.test) > least


@pytest.mark.parametrize("name", ["grl", "dpsgd"])
def test_the_paper_size_network_takes_steps(name):
    data, schedule = digits(4, PAPER["image_size"]), Schedule(**PAPER["training"] | {"epochs": 1})
    task = make_task(data, schedule, PAPER["hidden"])
    [encoder] = find_method(name)().fit(task, [0])
    assert encoder.status == "ok"
    assert encoder.transform(data.test.x, "plain", stream(0)).shape == (1, 2048)
    # GroupNorm's scales start at 1, and the first lies below every block.
    assert (encoder.trunk[0].weights["1.activation.0.weight"] != 1).any()


@pytest.mark.parametrize("name", ["pca", "ppls", "plda"])
def test_linear_filters_take_the_papers_12288_inputs(name):
    data = digits(240, PAPER["image_size"])
    task = make_task(data, ADAM.model_copy(update={"epochs": 30}))
    [encoder] = find_method(name)(**PAPER["methods"][name]).fit(task, [0])
    inputs, outputs = encoder.trunk[0].weight.shape
    assert (inputs, 1 < outputs <= 121) == (12288, True), "no more than the rows allow"
    assert accuracy(encoder, data.train) > 0.7


def test_principal_axes_are_the_same_with_fewer_rows_than_inputs():
    x = stream(0).normal(size=(20, 50))
    x -= x.mean(axis=0)
    wide, tall = principal_axes(x, 30), principal_axes(np.tile(x, (3, 1)), 30)
    assert np.allclose(np.abs(wide.T @ tall), np.eye(19), atol=1e-8)


def test_training_never_holds_the_images_as_floats():
    data = digits(1200, 32)
    recipe = {"schedule": Schedule(epochs=1, augment=True), "hidden": (4,)}
    with torch.profiler.profile(profile_memory=True) as profile:
        fitted(find_method("grl")(), data, 4, **recipe)
    tensor = max(event.self_cpu_memory_usage for event in profile.events())
    tracemalloc.start()  # only now, when all is imported
    fitted(find_method("grl")(), data, 4, **recipe)
    arrays = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(arrays, tensor) < 2 * data.train.x.nbytes


def test_pixels_get_one_scale_on_host_and_device():
    x = np.array([[0, 51, 255]], np.uint8)
    assert np.allclose(flatten(x), [[-1, -0.6, 1]])
    assert np.array_equal(float_batch(torch.tensor(x)), flatten(x))


def test_augmentation_gives_every_mirror_and_shift_and_nothing_else():
    torch.manual_seed(0)
    image = torch.rand(3, 8, 8)
    padded = torch.nn.functional.pad(image, (1, 1, 1, 1), mode="replicate")
    crops = [padded[:, i : i + 8, j : j + 8] for i in range(3) for j in range(3)]
    expected = {version.numpy().tobytes() for c in crops for version in (c, c.flip(2))}
    assert {x.numpy().tobytes() for x in augmented(image.expand(400, -1, -1, -1))} == expected


def test_mixed_precision_learns_and_is_not_used_for_dpsgd(monkeypatch):
    """The CPU's bfloat16 stands in for a GPU's."""
    data, kinds = digits(400, 8), []
    monkeypatch.setattr(layers, "_has_bfloat16", lambda x: True)

    def watch(layer, _, output):
        if isinstance(layer, torch.nn.Conv2d) and output.requires_grad:
            kinds.append(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(watch):
        [encoder] = find_method("norm-train")().fit(make_task(data, ADAM, hidden=(16, 32)), [0])
        mixed = len(kinds)
        find_method("dpsgd")().fit(make_task(data, Schedule(epochs=1)), [0])
    assert (set(kinds[:mixed]), set(kinds[mixed:])) == ({torch.bfloat16}, {torch.float32})
    assert accuracy(encoder, data.train) > 0.7


def test_a_leak_in_a_texture_needs_the_convolutional_attacker():
    rng = stream(0)
    a, z = rng.integers(2, size=1200), rng.normal(size=(1200, 1, 12, 12))
    smoothed = [z + np.roll(z, 1, axis) for axis in (2, 3)]
    z = np.where(a[:, None, None, None], *smoothed).astype(np.float32)
    result = attack(dataset_of(z, np.arange(1200) % 2, a), Form.VECTORS, Protocol(), 0).as_dict()
    assert result["attacker"].startswith("convolutional")
    assert result["attack_advantage"] > 0.9

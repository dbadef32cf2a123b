"""Every method that asks for a GPU keeps its tensors on one device, and gives the CPU's result."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
from second_device import DEVICE, second_device
from synthetic import FAST, make_dataset

from attrveil.core.randomness import stream
from attrveil.methods.base import Task
from attrveil.methods.recipe import Recipe
from attrveil.methods.registry import METHODS, find_method
from attrveil.papers.focal.recipe import FocalRecipe
from attrveil.training import device

GPU_METHODS = [(name, {}) for name in METHODS if find_method(name).uses_gpu] + [
    ("focal-entropy", {"similar": "labels", "measure": "off-centred"}),
    ("focal-entropy", {"similar": "pretrained", "mass": "equal"}),
]
TABLE = make_dataset().head((48, 24, 24))
IMAGES = TABLE.map(lambda x: stream(0).integers(256, size=(len(x), 3, 8, 8), dtype=np.uint8))
SCHEDULE = FAST.model_copy(update={"epochs": 1, "batch_size": 24, "optimiser": "sgd"})
STUDIES = {
    "table": (
        TABLE,
        Recipe(hidden=(8,), training=SCHEDULE.model_copy(update={"optimiser": "adam"})),
    ),
    "images": (
        IMAGES,
        FocalRecipe(
            hidden=(4,),
            training=SCHEDULE.model_copy(update={"augment": True}),
            max_leak=0.1,
            streams={"latent": 4, "stream": 8},
        ),
    ),
}


def predictions(method, task, seeds):
    encoder, rng = method.fit(task, seeds)[-1], stream(0)
    assert encoder.status == "ok"
    name, release = next(iter(encoder.releases.items()))
    return release.predict(encoder.transform(task.validation.x, name, rng), rng)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(("name", "settings"), GPU_METHODS, ids=str)
def test_a_method_fits_and_resumes_on_a_second_device(name, settings, study, tmp_path):
    method, task = find_method(name)(**settings), Task.of(*STUDIES[study])
    seeds = [0, 1] if study == "table" else [0]
    expected, saving = predictions(method, task, seeds), replace(task, checkpoints=tmp_path)
    with second_device() as operations:
        first, resumed = (predictions(method, saving, seeds) for _ in range(2))
    # On a table, these fit only plain MLPs, which need no torch.
    is_plain = study == "table" and name in ("ldp", "leace", "unprotected", "kernel-sarl")
    assert (operations.count > 50) != is_plain
    np.testing.assert_allclose(first, expected, atol=1e-4)
    np.testing.assert_array_equal(resumed, first)


def test_rows_that_would_crowd_the_device_cross_batch_by_batch():
    method, task = find_method("grl")(), Task.of(*STUDIES["images"])
    with second_device(free_bytes=1):
        crowded = predictions(method, task, [0])
    np.testing.assert_allclose(crowded, predictions(method, task, [0]), atol=1e-4)


def test_the_stand_in_catches_a_forgotten_device():
    with second_device(), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device=DEVICE) + torch.ones(2)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
@pytest.mark.parametrize("granted", [False, True])
def test_only_a_gpu_that_slurm_granted_must_work(granted, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0" if granted else "")
    with pytest.raises(ValueError, match="cannot use") if granted else nullcontext():
        assert device._working_device.__wrapped__().type == "cpu"

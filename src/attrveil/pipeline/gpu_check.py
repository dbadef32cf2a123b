"""Try every GPU method of `paper` on random rows, against the CPU, and estimate what it costs."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from attrveil.core.calls import make
from attrveil.core.dataset import Dataset, Split, target_and_attribute
from attrveil.core.randomness import stream
from attrveil.methods.base import Task
from attrveil.pipeline.bundles import Bundle
from attrveil.pipeline.costs import hours, rehearsals, share_of
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.run import Run
from attrveil.training import stopwatch
from attrveil.training.device import best_device, on_device

PRESETS = ("paper", "weekend")  # the second has none but the first's networks
TRAINING_ROWS = {"adult": 24_130, "utkface": 15_171, "cifar100": 40_000, "celeba": 129_663}
ADULT_INPUTS = 113
COMPARED_ROWS, COMPARED_LOSSES = 16, 4  # each loss after the first follows an optimiser's step
TOLERANCE = 0.05  # a GPU rounds the factors of convolutions to bfloat16
LINE = "{:10}{:15}{:>10}{:>9}{:>11}{:>8}  {}"


def main(small: bool) -> bool:
    """Whether every method agreed with the CPU."""
    on_gpu = best_device().type == "cuda"
    if not (on_gpu or small):
        sys.exit("There is no GPU that torch can use. `make gpu-check SMALL=1` runs without one.")
    print(f"On {torch.cuda.get_device_name() if on_gpu else 'the CPU, as there is no GPU'}.")
    print(LINE.format("Data", "Method", "Loss gap", "Seconds", "Epoch, s", "GPU MB", ""))
    plans, epochs, agreed = [Plan({"preset": name}) for name in PRESETS], {}, []
    for bundle in to_rehearse(plans):
        run = _shrunk(bundle.runs[0]) if small else bundle.runs[0]
        gap = loss_gap(run)
        if on_gpu:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        start = stopwatch.clock()
        epochs[_kind(run)] = timed_epoch(replace(bundle, runs=[run]))
        seconds, memory = stopwatch.clock() - start, torch.cuda.max_memory_reserved() >> 20
        whole = 3600 * hours(epochs[_kind(run)], 1, *_rows(run))
        agreed.append(gap is None or gap <= TOLERANCE)
        cells = (
            "no torch" if gap is None else f"{gap:.1%}",
            f"{seconds:.1f}",
            f"{whole:.1f}",
            memory,
        )
        print(LINE.format(*_kind(run), *cells, "" if agreed[-1] else "DIFFERS"), flush=True)
    for plan in plans:
        by_data = gpu_hours(plan, epochs)
        parts = ", ".join(f"{name} {total:,.1f}" for name, total in by_data.items())
        print(
            f"By estimate, {plan.config.preset} takes {sum(by_data.values()):,.0f} hours: {parts}."
        )
    if small:
        print("These networks were shrunk, so the estimates say nothing of the real ones.")
    return all(agreed)


def to_rehearse(plans: list[Plan]) -> list[Bundle]:
    """A job for each dataset and GPU method, with one setting."""
    bundles = rehearsals(run for plan in plans for run in plan.runs if run.method.uses_gpu)
    first = {_kind(one.runs[0]): replace(one, runs=one.runs[:1]) for one in reversed(bundles)}
    return list(first.values())[::-1]


def timed_epoch(bundle: Bundle) -> float:
    """The seconds of a rehearsed epoch, for each of the bundle's seeds."""
    stopwatch.epoch_seconds()
    bundle.runs[0].method.fit(_random_task(bundle.runs[0]), bundle.seeds)
    return stopwatch.epoch_seconds() / len(bundle.seeds)


def gpu_hours(plan: Plan, epochs: dict[tuple[str, str], float]) -> dict[str, float]:
    """By dataset. `epochs` has what `timed_epoch` gave for each dataset and method."""
    totals: Any = Counter()
    for bundle in rehearsals(run for run in plan.runs if run.method.uses_gpu):
        run, one_fit = bundle.runs[0], replace(bundle, runs=bundle.runs[:1], seeds=(0,))
        count = share_of(one_fit, plan.runs)["epochs"]
        totals[run.experiment.dataset] += hours(epochs[_kind(run)], count, *_rows(run))
    return totals


def loss_gap(run: Run) -> float | None:
    """The largest relative difference between the first losses on the device and on the CPU."""
    training = run.experiment.training.model_copy(update={"batch_size": COMPARED_ROWS})
    run = replace(run, experiment=run.experiment.model_copy(update={"training": training}))
    task, found = _random_task(run), []
    for device in (best_device(), torch.device("cpu")):
        with on_device(device), _FirstLosses() as recorder, suppress(_EnoughError):
            run.method.fit(task, [0])
        found.append(np.array(recorder.losses))
    if not len(found[1]):  # its networks are so small that NumPy fits them
        return None
    return float(np.max(np.abs(found[0] - found[1]) / np.maximum(np.abs(found[1]), 0.1)))


class _EnoughError(Exception):
    pass


class _FirstLosses(TorchFunctionMode):
    """Notes what is differentiated. Noise is drawn on the CPU, so every device gets the same."""

    def __init__(self) -> None:
        self.losses: list[float] = []

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is torch.autograd.grad:
            self.losses.append(float(args[0][0].detach()))
            if len(self.losses) == COMPARED_LOSSES:
                raise _EnoughError
        if function in (torch.rand_like, torch.randn_like):
            return function(torch.empty(args[0].shape)).to(args[0].device)
        if function in (torch.rand, torch.randint):
            return function(*args, **kwargs | {"device": None}).to(kwargs.get("device"))
        if function is torch.Tensor.normal_:
            return args[0].copy_(torch.randn(args[0].shape) * kwargs.get("std", 1))
        return args[0] if function is torch.nn.functional.dropout else function(*args, **kwargs)


def _random_task(run: Run) -> Task:
    experiment, rng, (rows, _) = run.experiment, stream(0), _rows(run)
    target, attribute = target_and_attribute(experiment.labels)

    def split(count: int) -> Split:
        x: np.ndarray
        if side := experiment.image_size:
            x = rng.integers(256, size=(count, 3, side, side), dtype=np.uint8)
        else:
            x = rng.standard_normal((count, ADULT_INPUTS), np.float32)
        y = rng.integers(target.width, size=count)
        labels = rng.integers(2, size=(count, target.width)) if target.multilabel else y
        return Split(
            x, labels, rng.integers(attribute.classes, size=count // 2 + 1).repeat(2)[:count]
        )

    data = Dataset(split(rows), split(rows // 4), split(1), target, attribute)
    return Task.of(data, make(run.model.job.settings["recipe"]))


def _shrunk(run: Run) -> Run:
    experiment = run.experiment
    changes = {
        "hidden": (4,),
        "image_size": experiment.image_size and 8,
        "identities": 20 if experiment.dataset == "celeba" else None,
        "training": experiment.training.model_copy(update={"batch_size": COMPARED_ROWS}),
        "focal": experiment.focal
        and experiment.focal.model_copy(update={"latent": 4, "stream": 8}),
    }
    return replace(
        run, experiment=experiment.model_copy(update=changes), most_rows=4 * COMPARED_ROWS
    )


def _rows(run: Run) -> tuple[int, int]:
    """Those that train in the rehearsal, and in the real run."""
    return run.most_rows or 0, TRAINING_ROWS[run.experiment.dataset]


def _kind(run: Run) -> tuple[str, str]:
    return run.experiment.dataset, run.method_name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="shrink the networks; needs no GPU")
    sys.exit(0 if main(parser.parse_args().small) else "Some losses differ from the CPU's.")

"""CPU time and peak memory of fitting and attacking, on Adult and on ten times its rows."""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}

import multiprocessing
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from attrveil.data import adult
from attrveil.data.dataset import Split
from attrveil.encoders.assessment import assess
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.finishing import with_quantised, within_budgets
from attrveil.methods.shared.registry import find_method
from attrveil.randomness import stream
from attrveil.training.schedule import Schedule


def measure(method: str, copies: int, raw: Path) -> str:
    data, rng = adult.prepare(raw, "gender"), stream(0)

    def enlarged(split: Split) -> Split:
        x, y, a = split.take(np.tile(np.arange(len(split.a)), copies))
        x[:, -5:] += rng.normal(0, 0.05, (len(x), 5))  # the numeric columns: no two rows are equal
        return Split(x, y, a)

    train, validation, test = map(enlarged, data.splits)
    data = replace(data, train=train, validation=validation, test=test)
    task, start = Task.of(data, (64, 64), Schedule()), time.process_time()
    [encoder] = find_method(method)().fit(task, [0])
    encoder = within_budgets(with_quantised(encoder, task, 16, 0), test, task.classes, 0)
    fitted = time.process_time()
    assess(encoder, data, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{method},{copies},{fitted - start:.1f},{time.process_time() - fitted:.1f},{peak:.0f}"


def main() -> None:
    print("method,copies,fit_seconds,attack_seconds,peak_mb")
    with tempfile.TemporaryDirectory() as raw:
        adult.obtain(Path(raw), data_dir=None, download=False)
        for method in sys.argv[1:] or ["grl", "channel"]:
            for copies in (1, 10):
                # A process each, since peak memory cannot be reset.
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.apply(measure, (method, copies, Path(raw))), flush=True)


if __name__ == "__main__":
    main()

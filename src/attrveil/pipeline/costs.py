"""The cost of a preset, from a rehearsal: two short epochs of one job of each method."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from attrveil.pipeline.bundles import Bundle, bundles_of
from attrveil.pipeline.run import Run

BATCHES = 8  # in a rehearsed epoch. The first epoch warms up, and the second is timed.


def rehearsals(runs: Iterable[Run]) -> list[Bundle]:
    """The first training job of each method in each experiment, with the same networks."""
    first: dict[tuple[str, str], Bundle] = {}
    for bundle in bundles_of(runs, "train"):
        first.setdefault(_kind(bundle.runs[0]), bundle)
    return [
        replace(bundle, runs=[_rehearsal(run, bundle.seeds) for run in bundle.runs])
        for bundle in first.values()
    ]


def _rehearsal(run: Run, seeds: tuple[int, ...]) -> Run:
    experiment = run.experiment
    changes: dict[str, Any] = {"training": experiment.training.model_copy(update={"epochs": 2})}
    if experiment.focal:
        at_once = {"pretraining": 0, "burn_in": 0, "probe_every": None}
        changes["focal"] = experiment.focal.model_copy(update=at_once)
    experiment, rows = experiment.model_copy(update=changes), experiment.training.batch_size
    return replace(run, experiment=experiment, seeds=seeds, most_rows=BATCHES * rows)


def share_of(rehearsal: Bundle, runs: Iterable[Run]) -> dict[str, Any]:
    """What a rehearsed job stands for among a whole preset's runs."""
    alike = [run for run in runs if _kind(run) == _kind(rehearsal.runs[0])]
    epochs = [run.experiment.training.epochs for run in alike for _ in run.seeds]
    jobs = bundles_of(alike, "train")
    # The settings that share a large network train it once, however many they are.
    is_shared = rehearsal.runs[0].method.shares_large_networks
    return {
        "fits": len(epochs),
        "epochs": sum(epochs) / len(epochs) * len(jobs)
        if is_shared
        else sum(epochs) / len(rehearsal.fits),
        "longest": max(epochs),
        "rehearsed_rows": rehearsal.runs[0].most_rows,
    }


def hours(epoch_seconds: float, epochs: float, rehearsed_rows: int, rows: int) -> float:
    """Of so many epochs on all the training rows, if a rehearsed one took `epoch_seconds`."""
    return epoch_seconds * max(1, rows / rehearsed_rows) * epochs / 3600


def _kind(run: Run) -> tuple[str, str]:
    return run.experiment_name, run.method_name

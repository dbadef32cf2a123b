"""Fit some settings of a method, each for some seeds."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from attrveil.core.calls import make
from attrveil.core.dataset import Dataset
from attrveil.core.disk import remove
from attrveil.engine.fitting import fit
from attrveil.pipeline.layout import CHECKPOINTS, folder_name, seed_folder
from attrveil.pipeline.provenance import provenance
from attrveil.training.device import best_device


def run(runs: list[dict[str, Any]], name: str) -> None:
    """The runs differ only in `method`, `seeds` and `out`."""
    shared = runs[0]
    if make(shared["method"]).uses_gpu:
        best_device()  # a GPU that cannot be used stops the job here
    dataset = Dataset.load(Path(shared["data"])).scaled_to(shared["most_rows"])
    teams: dict[str, list[tuple[dict[str, Any], int]]] = defaultdict(list)  # fits that share work
    for one in runs:
        team = folder_name(make(one["method"]).apart_from_weight())
        teams[team] += [(one, seed) for seed in one["seeds"]]
    for team, fits in teams.items():
        methods = [make(one["method"]) for one, _ in fits]
        results = fit(
            methods[0],
            dataset,
            make(shared["recipe"]),
            [seed for _, seed in fits],
            shared["quantised_codes"],
            CHECKPOINTS / name / team,
            weights=[method.weight for method in methods] if methods[0].shares_weights else None,
        )
        for (one, seed), fitted in zip(fits, results, strict=True):
            call = one["method"]
            subject = {"data": one["data"], "method": call["code"], "settings": call["arguments"]}
            encoder = replace(fitted.encoder, provenance=provenance() | subject)
            encoder.save(seed_folder(one["out"], seed))
    remove(CHECKPOINTS / name)

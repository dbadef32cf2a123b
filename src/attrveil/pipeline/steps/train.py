"""Fit one setting of a method for a block of seeds."""

import pkgutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from attrveil.data.dataset import Dataset
from attrveil.files import remove
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.finishing import fit_or_fail, with_quantised, within_budgets
from attrveil.methods.shared.focal_setup import FocalSetup
from attrveil.pipeline.layout import seed_folder
from attrveil.pipeline.provenance import provenance
from attrveil.training.schedule import Schedule


def run(
    data: str,
    method: str,
    settings: dict[str, Any],
    hidden: list[int],
    training: dict[str, Any],
    focal: dict[str, Any] | None,
    quantised_codes: int,
    out: str,
    seeds: list[int],
    checkpoints: str,
) -> None:
    dataset = Dataset.load(Path(data))
    setup = FocalSetup(**focal) if focal else None
    task = Task.of(dataset, tuple(hidden), Schedule(**training), Path(checkpoints), setup)
    origin = provenance() | {"data": data, "method": method, "settings": settings}
    encoders = fit_or_fail(pkgutil.resolve_name(method).model_validate(settings), task, seeds)
    for seed, fitted in zip(seeds, encoders, strict=True):
        encoder = with_quantised(fitted, task, quantised_codes, seed)
        encoder = within_budgets(encoder, dataset.test, task.classes, seed)
        replace(encoder, provenance=origin).save(seed_folder(out, seed))
    remove(Path(checkpoints))

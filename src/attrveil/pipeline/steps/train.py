"""Fit one setting of a method for a block of seeds."""

from dataclasses import replace
from pathlib import Path

from attrveil.core.calls import Call, make
from attrveil.core.dataset import Dataset
from attrveil.core.disk import remove
from attrveil.engine.fitting import fit
from attrveil.pipeline.layout import seed_folder
from attrveil.pipeline.provenance import provenance
from attrveil.training.device import best_device


def run(
    data: str,
    most_rows: int | None,
    method: Call,
    recipe: Call,
    quantised_codes: int,
    out: str,
    seeds: list[int],
    checkpoints: str,
) -> None:
    if make(method).uses_gpu:
        best_device()  # a GPU that cannot be used stops the job here
    dataset = Dataset.load(Path(data)).head((most_rows, most_rows, most_rows))
    subject = {"data": data, "method": method["code"], "settings": method["arguments"]}
    for fitted in fit(
        make(method), dataset, make(recipe), seeds, quantised_codes, Path(checkpoints)
    ):
        encoder = replace(fitted.encoder, provenance=provenance() | subject)
        encoder.save(seed_folder(out, fitted.seed))
    remove(Path(checkpoints))

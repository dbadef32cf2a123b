"""Write a rehearsal's report: what its jobs took, and from that what the whole preset would."""

from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.core.dataset import Dataset
from attrveil.core.disk import read_json
from attrveil.errors import InputError
from attrveil.pipeline.layout import FORMAT_VERSION, seed_file, seed_folder
from attrveil.pipeline.stamps import stamped
from attrveil.pipeline.usage import usage_of
from attrveil.report.costs import estimate, summarise, write_costs


def run(
    aggregate: str,
    whole: str,
    seeds: int,
    runs: list[dict[str, Any]],
    data: list[str],
    templates: str,  # their digest, given only so that they count in the key
    out: str,
    key: str,
) -> None:
    rows = pd.DataFrame([_row(seeds, **one) for one in runs])
    record = read_json(Path(aggregate), FORMAT_VERSION)["provenance"]
    record["summary"] = summarise(whole, rows, _size(*map(Path, data)))
    with stamped(Path(out), key, record) as scratch:
        write_costs(whole, rows, record, scratch)


def _row(
    seeds: int, data: str, model: str, attack: str, rows: int | None, epochs: list[int], **run: Any
) -> dict[str, Any]:
    jobs = [usage_of(Path(path).name) for path in (model, attack)]
    if not all(jobs):
        raise InputError(f"{model} was not timed in this folder. Run again with --forceall.")
    (training, *_), (attacking, *_) = jobs
    all_rows = len(Dataset.load(Path(data)).train)
    share = min(rows or all_rows, all_rows) / all_rows
    results = read_json(seed_file(attack, 0), FORMAT_VERSION)["rows"]
    run["status"] = ", ".join(sorted({row["status"] for row in results}))
    return run | estimate(training, attacking, share, _size(seed_folder(model, 0)), epochs, seeds)


def _size(*folders: Path) -> int:
    """Hard links to one file count once."""
    files = (file.stat() for folder in folders for file in folder.rglob("*") if file.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values())

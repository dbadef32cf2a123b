"""Write a rehearsal's report: what its jobs took, and from that what the whole preset would."""

from pathlib import Path
from typing import Any

from attrveil.core.dataset import Dataset
from attrveil.core.disk import read_json
from attrveil.errors import InputError
from attrveil.pipeline.layout import FORMAT_VERSION, seed_file, seed_folder
from attrveil.pipeline.stamps import stamped
from attrveil.pipeline.usage import usage_of
from attrveil.report.costs import Costs, Rehearsed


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
    provenance = read_json(Path(aggregate), FORMAT_VERSION)["provenance"]
    rehearsed = [_measured(**one) for one in runs]
    costs = Costs(whole, seeds, rehearsed, _size(*map(Path, data)), provenance["train"]["devices"])
    with stamped(Path(out), key, provenance | {"summary": costs.summary}) as scratch:
        costs.write(scratch)


def _measured(data: str, model: str, attack: str, rows: int | None, **names: Any) -> Rehearsed:
    jobs = [usage_of(Path(path).name) for path in (model, attack)]
    if not all(jobs):
        raise InputError(f"{model} was not timed in this folder. Run again with --forceall.")
    (training, *_), (attacking, *_) = jobs
    all_rows = len(Dataset.load(Path(data)).train)
    results = read_json(seed_file(attack, 0), FORMAT_VERSION)["rows"]
    return Rehearsed(
        **names,
        share_of_rows=min(rows or all_rows, all_rows) / all_rows,
        training=training,
        attack=attacking,
        model_bytes=_size(seed_folder(model, 0)),
        status=", ".join(sorted({row["status"] for row in results})),
    )


def _size(*folders: Path) -> int:
    """Hard links to one file count once."""
    files = (file.stat() for folder in folders for file in folder.rglob("*") if file.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values())

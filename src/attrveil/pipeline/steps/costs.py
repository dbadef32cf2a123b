"""Write a rehearsal's report: what its jobs took, and from that what the whole preset would."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.core.dataset import Dataset
from attrveil.core.disk import read_json
from attrveil.errors import InputError
from attrveil.pipeline.costs import hours
from attrveil.pipeline.layout import FORMAT_VERSION
from attrveil.pipeline.stamps import stamped
from attrveil.pipeline.usage import usage_of
from attrveil.report.rendering import render
from attrveil.report.text_table import write_frame
from attrveil.report.wording import COMMON

GIGABYTE = 10**9


def run(
    aggregate: str,
    whole: str,
    jobs: list[dict[str, Any]],
    data: list[str],
    templates: str,  # their digest, given only so that they count in the key
    out: str,
    key: str,
) -> None:
    rows = pd.DataFrame([_row(**one) for one in jobs])
    record, on_gpu = read_json(Path(aggregate), FORMAT_VERSION)["provenance"], rows["gpu_mb"] > 0
    record["summary"] = COMMON.text(
        "costs",
        whole,
        fits=rows["fits"].sum(),
        hours_by_gpu=rows["train_hours"].groupby(on_gpu).sum()[::-1].items(),
        longest=rows["longest_job_hours"].fillna(0).max(),
        disk=rows["disk_gb"].sum() + _gigabytes(*map(Path, data)),
        lacked_gpu=(rows["uses_gpu"] & ~on_gpu).any(),
    )
    with stamped(Path(out), key, record) as scratch:
        write_frame(rows, scratch / "results.csv")
        page = render("report/templates/costs.html", preset=whole, rows=rows, record=record)
        (scratch / "index.html").write_text(page, "utf-8")


def _row(
    stem: str, data: str, model: str, attack: str, share: dict[str, Any], **names: Any
) -> dict[str, Any]:
    if not (records := usage_of(stem)):
        raise InputError(f"{stem} was not timed in this folder. Run again with --forceall.")
    took, rows = records[0], (share["rehearsed_rows"], len(Dataset.load(Path(data)).train))
    # A method that has no epochs, such as trees or a solver, gets no estimate.
    epoch = took["epoch_seconds"] or math.nan
    statuses = {row["status"] for row in read_json(Path(attack), FORMAT_VERSION)["rows"]}
    return names | {
        "status": ", ".join(sorted(statuses)),
        **{name: took[name] for name in ("seconds", "memory_mb", "gpu_mb")},
        "fits": share["fits"],
        "longest_job_hours": hours(epoch, share["longest"], *rows),
        "train_hours": hours(epoch, share["epochs"], *rows),
        "disk_gb": _gigabytes(Path(model).parent) * share["fits"],
    }


def _gigabytes(*folders: Path) -> float:
    """Hard links to one file count once."""
    files = (file.stat() for folder in folders for file in folder.rglob("*") if file.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values()) / GIGABYTE

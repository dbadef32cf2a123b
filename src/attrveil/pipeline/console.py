"""What a study prints when it ends."""

import csv
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path
from typing import Any

from attrveil.core.disk import read_json
from attrveil.pipeline import layout, stamps
from attrveil.pipeline.config import names_in
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.usage import write_usage
from attrveil.report.rendering import render_text

LOG_LINES = 20  # at the end of a log, in which a refusal is looked for


def farewell(plan: Plan) -> str:
    preset, folder = plan.config.preset, layout.REPORTS / plan.config.preset
    usage = layout.LOGS / f"usage-{preset}.csv"
    write_usage(plan.stems, usage)
    record = read_json(folder / stamps.RECORD, layout.FORMAT_VERSION)
    return render_text(
        "pipeline/templates/farewell.txt",
        summary=record.get("summary") or headlines(folder / "tables" / "chosen.csv"),
        devices=record["train"]["devices"],
        usage=usage,
        page=folder / "index.html",
        others=[name for name in names_in(layout.CONFIG / "presets") if name != preset],
    )


def headlines(chosen: Path) -> str:
    """The report's table of chosen settings, in short. Empty if it has none."""
    with chosen.open(encoding="utf-8", newline="") as file:
        return render_text("pipeline/templates/headlines.txt", rows=list(csv.DictReader(file)))


def failures(jobs: Iterable[Any]) -> str:
    """Each of Snakemake's failed jobs with its cause, which its own messages scroll past."""
    lines = []
    for job in jobs:
        lines.append(job.message or job.name)
        for log in filter(Path.exists, map(Path, job.log)):
            lines += [f"  {line}" for line in (*(refusal(log) or tail(log)[-1:]), f"Log: {log}")]
    return "\n".join(["\nThese jobs failed:", *lines, ""]) if lines else ""


def refusal(log: Path) -> list[str]:
    """The message with which a step refused its input, if it did. No retry would mend that."""
    return list(dropwhile(lambda line: not line.startswith("Error: "), tail(log)))


def tail(log: Path) -> list[str]:
    text = log.read_text("utf-8", errors="replace") if log.exists() else ""
    return text.splitlines()[-LOG_LINES:]

"""What a study prints: a line for each job, and at the end its headline results."""

import csv
import logging
import sys
from itertools import groupby
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from attrveil.report.tables import ceiling, number

CHATTER = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.RESOURCES_INFO)
HEADLINES = {
    "lambda": "λ",
    "task_accuracy": "Task",
    "attack_accuracy": "Attack",
    "attack_advantage": "Advantage",
    "certified_advantage": "Certified",
}

LEGEND = """\
Each method is at its chosen setting, on test rows. Task and Attack are accuracies. An advantage
runs from 0, blind, to 1. Only a certified one is a bound. "Over the limit" leaks more than
selection.max_leak, and "no use" hardly beats a constant guess. The report has the caveats."""


def shorten_progress(jobs: int) -> None:
    """Errors are still shown whole, and Snakemake's own log file keeps every line."""
    for handler in logging.getLogger("snakemake.logging").handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_Progress(jobs))


class _Progress(logging.Filter):
    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.started: set[int] = set()
        layout = "{n} of {total} jobs done |{bar:30}| {elapsed}"
        self.bar = tqdm(total=jobs, disable=None, leave=False, bar_format=layout)  # on a terminal

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event = fields.get("event")
        if event == LogEvent.JOB_INFO:
            self.started.add(fields["jobid"])
            if message := fields["rule_msg"]:
                tqdm.write(f"[{len(self.started)}/{self.bar.total}] {message}", sys.stderr)
        elif event == LogEvent.PROGRESS:
            self.bar.update(fields["done"] - self.bar.n)
            if fields["done"] == fields["total"]:
                self.bar.close()
        elif event not in CHATTER and record.msg != "Select jobs to execute...":
            self.bar.clear()
            return True
        return False


def headlines(chosen: Path) -> str:
    """The report's table of chosen settings, in short. Empty if it has none."""
    lines = []
    with chosen.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    width = max((len(row["method"]) for row in rows), default=0) + 2
    for experiment, own in groupby(rows, key=lambda row: row["experiment"]):
        titles = "".join(f"{title:>10}" for title in HEADLINES.values())
        lines += [experiment, " " * width + titles]
        for row in own:
            cells = "".join(f"{_cell(name, row[name]):>10}" for name in HEADLINES)
            lines.append(f"  {row['method']:{width - 2}}{cells}  {row['remarks']}".rstrip())
    return "\n".join([*lines, "", LEGEND]) if rows else ""


def _cell(name: str, value: str) -> str:
    if not value or name == "lambda":
        return value or "-"
    return ceiling(float(value)) if name == "certified_advantage" else number(float(value))

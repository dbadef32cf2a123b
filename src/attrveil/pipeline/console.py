"""What a study prints: a line for each job, and at the end its headline results."""

import json
import logging
import sys
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

CHATTER = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.RESOURCES_INFO)
HEADLINES = {"task": "Task", "attack": "Attack", "advantage": "Advantage", "certified": "Certified"}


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


def headlines(metrics: Path) -> str:
    """The report's metrics as a table. Empty if it has none."""
    rows = {file.stem: json.loads(file.read_bytes()) for file in sorted(metrics.glob("*.json"))}
    if not rows:
        return ""
    width = max(map(len, rows))
    lines = [" " * width + "".join(f"{title:>11}" for title in HEADLINES.values())]
    for name, row in rows.items():
        cells = (f"{row[key]:.3f}" if key in row else "-" for key in HEADLINES)
        lines.append(name.ljust(width) + "".join(f"{cell:>11}" for cell in cells))
    return (
        "\n".join(lines) + "\n\nEach method is at its chosen setting, on test rows. Task and "
        "Attack are accuracies. An advantage\nruns from 0, blind, to 1. Only a certified one is "
        "a bound. The report has the caveats."
    )

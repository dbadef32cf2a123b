"""What a study prints: a line for each job, and at the end its headline results."""

import csv
import logging
import sys
from itertools import dropwhile, groupby
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from attrveil.core.formatting import ceiling, number

CHATTER = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.RESOURCES_INFO)
LOG_LINES = 20  # shown for a job that fails
HEADLINES = {
    "lambda": "λ",
    "task_accuracy": "Task",
    "attack_accuracy": "Attack",
    "attack_advantage": "Advantage",
    "certified_advantage": "Certified",
}

LEGEND = """\
Each method is at its chosen setting, on test rows. Task and Attack are accuracies. An advantage
is about 0 for a blind attacker, and at most 1. Only a certified one is a bound. "Over the limit"
leaks more than selection.max_leak, and "no use" hardly beats a constant guess.
The report has the caveats."""


def shorten_progress(jobs: int) -> None:
    """Snakemake's own log file still keeps every line."""
    for handler in logging.getLogger("snakemake.logging").handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_Progress(jobs))


class _Progress(logging.Filter):
    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.titles: dict[int, str] = {}  # of the jobs that have started
        self.failures: dict[int, str] = {}  # of those that no retry has followed
        layout = "{n} of {total} jobs done |{bar:30}| {elapsed}"
        self.bar = tqdm(total=jobs, disable=None, leave=False, bar_format=layout)  # on a terminal

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event, text = fields.get("event"), str(record.msg)
        if event == LogEvent.JOB_INFO:
            self.failures.pop(fields["jobid"], None)
            self.titles[fields["jobid"]] = title = fields["rule_msg"] or "Finishing"
            _say(f"[{len(self.titles)}/{self.bar.total}] {title}")
        elif event == LogEvent.PROGRESS:
            self.bar.update(fields["done"] - self.bar.n)
            if fields["done"] == fields["total"]:
                self.bar.close()
        elif event == LogEvent.JOB_ERROR:
            self._show_failure(fields)
        elif text.startswith("Exiting because a job execution failed") and self.failures:
            self.bar.close()
            _say("\n".join(["\nThese jobs failed:", *self.failures.values(), ""]))
        elif event not in CHATTER and not _is_noise(text):
            self.bar.clear()
            return True
        return False

    def _show_failure(self, fields: dict[str, Any]) -> None:
        """The job's own log comes first. Slurm's says more only if the job never began."""
        title = self.titles.get(fields["jobid"], fields["rule_name"])
        logs = [Path(name) for name in fields["log"]]
        tail = next(filter(None, map(last_lines, logs)), [])
        remark = [fields["rule_msg"]] if fields["rule_msg"] else []
        where = [f"Log: {log}" for log in logs if log.exists()]
        _say("\n  ".join([f"Failed: {title}", *remark, *tail, *where]))
        cause = refusal(logs[0]) if logs else []
        self.failures[fields["jobid"]] = "\n  ".join(
            [title, *(cause or remark or tail[-1:]), *where]
        )


def _say(text: str) -> None:
    tqdm.write(text, sys.stderr)


def _is_noise(text: str) -> bool:
    """A failed command is a kilobyte of settings, and its log says what went wrong."""
    return text == "Select jobs to execute..." or "\nCalledProcessError in file" in text


def last_lines(log: Path) -> list[str]:
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    return text.splitlines()[-LOG_LINES:]


def refusal(log: Path) -> list[str]:
    """The message with which a step refused its input, if it did. No retry would mend that."""
    return list(dropwhile(lambda line: not line.startswith("Error: "), last_lines(log)))


def headlines(chosen: Path) -> str:
    """The report's table of chosen settings, in short. Empty if it has none."""
    lines = []
    with chosen.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    width = max((len(row["method"]) for row in rows), default=0) + 2
    for experiment, own in groupby(rows, key=lambda row: row["experiment"]):
        titles = "".join(f"{title:>11}" for title in HEADLINES.values())
        lines += [experiment, " " * width + titles]
        for row in own:
            cells = "".join(f"{_cell(name, row[name]):>11}" for name in HEADLINES)
            lines.append(f"  {row['method']:{width - 2}}{cells}  {row['remarks']}".rstrip())
    return "\n".join([*lines, "", LEGEND]) if rows else ""


def _cell(name: str, value: str) -> str:
    if not value or name == "lambda":
        return value or "-"
    return ceiling(float(value)) if name == "certified_advantage" else number(float(value))

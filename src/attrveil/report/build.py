"""What every report has, whichever papers its chapters are about."""

import json
import math
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from attrveil.core.formatting import ceiling
from attrveil.report import release_table
from attrveil.report.caveats import caveats
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.departures import Setups, departures_table
from attrveil.report.dot_plot import dot_plot
from attrveil.report.overview import write_summary
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.scatter import privacy_utility
from attrveil.report.text_table import file_name, write_frame
from attrveil.report.transfer import transfer_findings, write_transfer
from attrveil.report.wording import Finding

# Short names, so that `dvc metrics show` fits a screen.
METRICS = {
    "lambda": "lambda",
    "task": "task_accuracy",
    "attack": "attack_accuracy",
    "advantage": "attack_advantage",
    "certified": "certified_advantage",
}


def build_report(
    results: Results,
    chapters: list[Chapter],
    setups: Setups,
    provenance: dict[str, Any],
    folder: Path,
) -> None:
    write_frame(results.rows, folder / "results.csv")
    write_frame(results.groups, folder / "groups.csv")
    write_frame(results.attackers, folder / "attackers.csv")
    privacy_utility(results, folder / "figures" / "privacy-utility")

    comparisons = [Comparison(results, name) for name in results.datasets]
    comparisons = [comparison for comparison in comparisons if comparison.chosen]
    _write_comparisons(comparisons, folder)
    if not results.study.get("unfinished"):
        write_summary(results, chapters, comparisons, folder)

    config = yaml.safe_dump(
        results.study, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    page = render(
        "report/templates/index.html",
        folder=folder,
        results=results,
        chapters=chapters,
        findings=_findings(comparisons, chapters),
        transfer=write_transfer(results, folder),
        caveats=caveats(results),
        departures=departures_table(results, setups),
        cells=release_table,
        comparisons={file_name(one.experiment): one for one in comparisons},
        provenance=provenance,
        config=config,
    )
    (folder / "index.html").write_text(page, "utf-8")


def _findings(comparisons: list[Comparison], chapters: list[Chapter]) -> list[Finding]:
    """What the user added comes first. Then the papers take turns."""
    own = [finding for comparison in comparisons for finding in comparison.against_baseline()]
    turns = zip_longest(*(chapter.findings for chapter in chapters))
    return [*own, *transfer_findings(comparisons), *(f for turn in turns for f in turn if f)]


def _write_comparisons(comparisons: list[Comparison], folder: Path) -> None:
    for name in ("tables", "metrics"):
        (folder / name).mkdir(exist_ok=True)
    for comparison in comparisons:
        name = f"{file_name(comparison.experiment)}-methods"
        comparison.figures.beside(comparison.differences).write(folder / "tables" / name)
        comparison.summary.write(folder / "tables" / f"{name}-summary")
        dot_plot(comparison, folder / "figures" / name)
    records = [record for comparison in comparisons for record in comparison.records()]
    write_frame(pd.DataFrame(records), folder / "tables" / "chosen.csv")
    for record in records:
        _write_metrics(record, folder / "metrics")


def _write_metrics(record: dict[str, Any], folder: Path) -> None:
    """A file that DVC prints as a row.

    Its name leaves out the setting, so that DVC shows another setting as a change.
    """
    values = {
        name: float(ceiling(record[column]) if name == "certified" else f"{record[column]:.4g}")
        for name, column in METRICS.items()
        if not math.isnan(record[column])
    }
    path = folder / f"{file_name(record['experiment'])}.{file_name(record['method'])}.json"
    path.write_text(json.dumps(values) + "\n")

"""What every report has, whichever papers its chapters are about."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from attrveil.report import summaries
from attrveil.report.caveats import Setups, caveats, trouble
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.scatter import privacy_utility
from attrveil.report.tables import ceiling, file_name, write_frame
from attrveil.report.transfer import transfer_findings, write_transfer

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

    comparisons = {name: Comparison(results, name) for name in results.datasets}
    _write_metrics(comparisons, folder / "metrics")
    tables = {name: one.table() for name, one in comparisons.items() if one.chosen}
    for name, table in tables.items():
        table.write(folder / "tables" / f"{file_name(name)}-methods")
    chosen = [record for one in comparisons.values() for record in one.records()]
    (folder / "tables").mkdir(exist_ok=True)
    write_frame(pd.DataFrame(chosen), folder / "tables" / "chosen.csv")

    findings = [finding for one in comparisons.values() for finding in one.against_baseline()]
    findings += [finding for chapter in chapters for finding in chapter.findings]
    findings += [comparisons[name].finding() for name in tables]
    config = yaml.safe_dump(
        results.study, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    page = render(
        "report/templates/index.html",
        folder=folder,
        results=results,
        chapters=chapters,
        findings=transfer_findings(results) + findings + trouble(results),
        transfer=write_transfer(results, folder),
        caveats=caveats(results, setups),
        summaries=summaries,
        comparisons=tables,
        provenance=provenance,
        config=config,
    )
    (folder / "index.html").write_text(page, encoding="utf-8")


def _write_metrics(comparisons: dict[str, Comparison], folder: Path) -> None:
    """A file for each method, which DVC prints as a row.

    Its name leaves out the setting, so that DVC shows another setting as a change.
    """
    folder.mkdir()
    for experiment, comparison in comparisons.items():
        for method, row in comparison.chosen.items():
            values = {
                name: float(ceiling(row[column]) if name == "certified" else f"{row[column]:.4g}")
                for name, column in METRICS.items()
                if not math.isnan(row[column])
            }
            path = folder / f"{file_name(experiment)}.{file_name(method)}.json"
            path.write_text(json.dumps(values) + "\n")

"""What every report has, whichever papers its chapters are about."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from attrveil.report import summaries
from attrveil.report.caveats import Setups, caveats, trouble
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.scatter import privacy_utility
from attrveil.report.tables import ceiling, file_name, number, write_frame
from attrveil.report.transfer import transfer_findings, write_transfer

METRICS = ["task_accuracy", "own_adversary_accuracy", "attack_accuracy", "certified_advantage"]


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
    _write_metrics(results, folder / "metrics")
    privacy_utility(results, folder / "figures" / "privacy-utility")

    comparisons = {name: Comparison(results, name) for name in results.datasets}
    tables = {name: one.table() for name, one in comparisons.items() if one.chosen}
    for name, table in tables.items():
        table.write(folder / "tables" / f"{file_name(name)}-methods")

    findings = [finding for chapter in chapters for finding in chapter.findings]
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


def _write_metrics(results: Results, folder: Path) -> None:
    """A file for each release, which `dvc metrics show` prints as a row."""
    for _, row in results.means.iterrows():
        values = {
            metric: float(ceiling(value) if "certified" in metric else number(value, 4))
            for metric, value in row[METRICS].dropna().items()
        }
        name = " ".join(row[["experiment", "method", "setting", "release"]])
        path = folder / (re.sub(r"[^\w.=+-]+", "_", name) + ".json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(values) + "\n")

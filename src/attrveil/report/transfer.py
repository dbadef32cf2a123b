"""What else each release is good for: a table for each experiment, and one figure."""

from pathlib import Path

import pandas as pd

from attrveil.report import release_table as cells
from attrveil.report.comparison import Comparison
from attrveil.report.results import Results
from attrveil.report.scatter import each_panel, sweeps
from attrveil.report.text_table import TextTable, file_name, write_frame
from attrveil.report.wording import COMMON, Finding


def write_transfer(results: Results, folder: Path) -> dict[str, TextTable]:
    """Writes the files, if any experiment has other targets, and gives each one's table."""
    names = list(results.transfer["experiment"].unique())
    tables = {}
    for name, means in results.of(names).experiments():
        tables[name] = _table(results, name, means)
        tables[name].write(folder / "tables" / f"transfer-{file_name(name)}")
    if names:
        write_frame(results.transfer, folder / "tables" / "transfer.csv")
        _figure(results.of(names), folder / "figures" / "transfer")
    return tables


def transfer_findings(comparisons: list[Comparison]) -> list[Finding]:
    """Of the releases with a guarantee, if there are any. The main figure has them all."""
    rankings = []
    for comparison in comparisons:
        if rows := [row for row in comparison.chosen.values() if pd.notna(row.get("use_kept"))]:
            rows = [row for row in rows if row["finite"]] or rows
            rankings.append(sorted(rows, key=lambda row: -row["use_kept"]))
    are_certified = all(rows[0]["finite"] for rows in rankings)
    return [COMMON.finding("transfer", rankings, are_certified)] if rankings else []


def _table(results: Results, experiment: str, means: pd.DataFrame) -> TextTable:
    probes = results.transfer[results.transfer["experiment"] == experiment]
    targets = probes.groupby("target", sort=False)
    columns = {
        "Attack's advantage": cells.mean("attack_advantage"),
        "Certified advantage": cells.bound("certified_advantage"),
        "Task accuracy": cells.mean("task_accuracy"),
        **{f"“{target}”": cells.mean_in(rows, "accuracy") for target, rows in targets},
        "Their mean": cells.mean_in(probes, "accuracy"),
        "Use kept": cells.written("use_kept", "z.0%"),
    }
    caption = COMMON.text("transfer_table", targets["constant_accuracy"].mean())
    return cells.table(caption, means, columns)


def _figure(results: Results, stem: Path) -> None:
    for ax, means in each_panel(results, stem):
        sweeps(ax, results, means, "attack_advantage", "use_kept")
        ax.set(xlabel="Fresh attack's advantage\n(lower is more private)", xlim=(-0.04, 1.04))
        ax.set(ylabel="Share of use kept for other targets")

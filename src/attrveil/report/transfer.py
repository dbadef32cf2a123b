"""What else each release is good for: a table for each experiment, and one figure."""

from pathlib import Path

import pandas as pd

from attrveil.core.formatting import BLANK, ceiling
from attrveil.report.chapter import Finding
from attrveil.report.comparison import Comparison
from attrveil.report.results import RELEASE, Results, listed, method_name
from attrveil.report.scatter import each_panel, sweeps
from attrveil.report.summaries import Cell, bound_cell, mean_cell, release_table
from attrveil.report.text_table import TextTable, file_name, write_frame


def write_transfer(results: Results, folder: Path) -> dict[str, TextTable]:
    """Writes the files, if any experiment has other targets, and gives each one's table."""
    names = list(results.transfer["experiment"].unique())
    tables = {}
    for name, means in results.of(names).experiments() if names else ():
        tables[name] = _table(results, name, means)
        tables[name].write(folder / "tables" / f"transfer-{file_name(name)}")
    if names:
        write_frame(results.transfer, folder / "tables" / "transfer.csv")
        _figure(results.of(names), folder / "figures" / "transfer")
    return tables


def transfer_findings(comparisons: list[Comparison]) -> list[Finding]:
    """Of the releases with a guarantee, if there are any. The main figure has them all."""
    evidence, leaders = [], []
    for comparison in comparisons:
        rows = [row for row in comparison.chosen.values() if pd.notna(row.get("use_kept"))]
        rows = [row for row in rows if row["finite"]] or rows
        rows.sort(key=lambda row: -row["use_kept"])
        kept = [
            f"{method_name(r['method'])} keeps {r['use_kept']:z.0%} at {_leak(r)}" for r in rows
        ]
        if rows:
            leaders.append(rows[0])
            evidence.append(
                f"{comparison.results.title(comparison.experiment)}: {'; '.join(kept)}."
            )
    if not leaders:
        return []
    among = "the releases with a guarantee" if all(r["finite"] for r in leaders) else "the releases"
    names = listed(method_name(row["method"]) for row in leaders)
    return [Finding(f"Of {among}, the most use for other targets is kept by {names}.", evidence)]


def _leak(row: pd.Series) -> str:
    if pd.isna(row["certified_advantage"]):
        return f"an attacked advantage of {row['attack_advantage']:.2f}"
    if row["guarantee"] == "exact":
        return "a proved advantage of 0"
    return f"a certified advantage of {ceiling(row['certified_advantage'])}"


def _table(results: Results, experiment: str, means: pd.DataFrame) -> TextTable:
    probes = results.transfer[results.transfer["experiment"] == experiment]
    columns: dict[str, Cell] = {
        "Attack's advantage": mean_cell("attack_advantage"),
        "Certified advantage": bound_cell("certified_advantage"),
        "Task accuracy": mean_cell("task_accuracy"),
    }
    constants = []
    for index, (target, rows) in enumerate(probes.groupby("target", sort=False)):
        means = means.join(
            rows.groupby(RELEASE)["accuracy"].mean().rename(f"other_{index}"), on=RELEASE
        )
        columns[f"“{target}”"] = mean_cell(f"other_{index}")
        constants.append(f"{rows['constant_accuracy'].mean():.3f}")
    means = means.join(probes.groupby(RELEASE)["accuracy"].mean().rename("others"), on=RELEASE)
    columns["Their mean"] = mean_cell("others")
    columns["Use kept"] = lambda row: (
        BLANK if pd.isna(row["use_kept"]) else f"{row['use_kept']:z.0%}"
    )
    caption = (
        "The probe's accuracy on each other target. A constant guess has, in that order, "
        f"{', '.join(constants)}. Use kept is the release's AUC over chance, summed over these "
        "targets, as a share of the unprotected features'."
    )
    return release_table(caption, means, columns)


def _figure(results: Results, stem: Path) -> None:
    for ax, means in each_panel(results, stem):
        sweeps(ax, results, means, "attack_advantage", "use_kept")
        ax.set(xlabel="Fresh attack's advantage\n(lower is more private)", xlim=(-0.04, 1.04))
        ax.set(ylabel="Share of use kept for other targets")

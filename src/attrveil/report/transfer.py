"""What else each release is good for: a table for each experiment, and one figure."""

from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.report.chapter import Finding
from attrveil.report.results import RUN, Results, method_name
from attrveil.report.style import arrange, mark, panels
from attrveil.report.summaries import Cell, bound_cell, mean_cell, release_table
from attrveil.report.tables import BLANK, Table, ceiling, write_frame


def write_transfer(results: Results, folder: Path) -> dict[str, Table]:
    """Writes the files, if any experiment has other targets, and gives its tables by title."""
    names = list(results.transfer["experiment"].unique())
    tables = {}
    for name, means in results.of(names).experiments() if names else ():
        table = tables[results.title(name)] = _table(results, name, means)
        table.write(folder / "tables" / f"transfer-{name}")
    if names:
        write_frame(results.transfer, folder / "tables" / "transfer.csv")
        _figure(results.of(names), folder / "figures" / "transfer")
    return tables


def transfer_findings(results: Results) -> list[Finding]:
    evidence = []
    for name in results.transfer["experiment"].unique():
        means = results.of([name]).means.dropna(subset="use_kept")
        listed = [
            f"{row['label']} keeps {row['use_kept']:.0%} at {_leak(row)}"
            for _, row in means[~means["release"].str.endswith("quantised")].iterrows()
        ]
        evidence.append(f"{results.title(name)}: {'; '.join(listed)}.")
    claim = "Each release was probed for other targets, which no method was fitted for."
    return [Finding(claim, evidence)] if evidence else []


def _leak(row: pd.Series) -> str:
    if pd.isna(row["certified_advantage"]):
        return f"an attacked advantage of {row['attack_advantage']:.2f}"
    if row["guarantee"] == "exact":
        return "a proved advantage of 0"
    return f"a certified advantage of {ceiling(row['certified_advantage'])}"


def _table(results: Results, experiment: str, means: pd.DataFrame) -> Table:
    keys = [name for name in RUN if name != "lambda"]
    probes = results.transfer[results.transfer["experiment"] == experiment]
    columns: dict[str, Cell] = {
        "Attack's advantage": mean_cell("attack_advantage"),
        "Certified advantage": bound_cell("certified_advantage"),
        "Task accuracy": mean_cell("task_accuracy"),
    }
    constants = []
    for index, (target, rows) in enumerate(probes.groupby("target", sort=False)):
        means = means.join(rows.groupby(keys)["accuracy"].mean().rename(f"other_{index}"), on=keys)
        columns[f"“{target}”"] = mean_cell(f"other_{index}")
        constants.append(f"{rows['constant_accuracy'].mean():.3f}")
    means = means.join(probes.groupby(keys)["accuracy"].mean().rename("others"), on=keys)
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
    rows = arrange(results, results.datasets)
    with panels(results, stem, rows, [3.6] * len(rows)) as axes:
        for name, means in results.experiments():
            ax = axes[name]
            shown = means[~means["release"].str.endswith("quantised")]
            for method, runs in shown.groupby("method", sort=False):
                colour, marker = mark(results, method)
                leak = runs["certified_advantage"].fillna(runs["attack_advantage"])
                bounded = runs["certified_advantage"].notna().all()
                order = np.argsort(leak.to_numpy())
                ax.plot(
                    leak.iloc[order],
                    100 * runs["use_kept"].iloc[order],
                    color=colour,
                    marker=marker,
                    markersize=8,
                    markerfacecolor=colour if bounded else "none",
                    ls="-" if bounded and runs["setting"].nunique() == 1 else "",
                    label=method_name(method),
                )
            ax.set(xlabel="Advantage (lower is more private)", xlim=(-0.04, 1.04))
            ax.set(ylabel="Use kept on other targets (%)", ylim=(-4, 104))

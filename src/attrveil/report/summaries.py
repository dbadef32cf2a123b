"""The page's tables for one experiment. `means` is its part of `Results.means`."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from attrveil.core.formatting import BLANK, ceiling, number
from attrveil.report.results import RELEASE, Results
from attrveil.report.text_table import RATES, TextTable, measure

Cell = Callable[[pd.Series], str]  # from a release's means to the text of one cell


def release_table(caption: str, means: pd.DataFrame, columns: dict[str, Cell]) -> TextTable:
    """A row for each release. A column in which no release has a figure is left out."""
    if means["trouble"].any():
        columns = columns | {"Trouble": lambda row: row["trouble"]}
    rows = [
        [row["label"], row["release"], *(cell(row) for cell in columns.values())]
        for _, row in means.iterrows()
    ]
    return TextTable(
        caption, ["Method", "Release", *columns], rows, labels=2
    ).without_blank_columns()


def mean_cell(name: str) -> Cell:
    return lambda row: number(row[name])


def bound_cell(name: str) -> Cell:
    return lambda row: ceiling(row[name])


def _interval(name: str) -> Cell:
    def cell(row: pd.Series) -> str:
        middle, low, high = (number(row[name + end]) for end in ("", "_low", "_high"))
        return BLANK if middle == BLANK else f"{middle} [{low}, {high}]"

    return cell


def attacked(means: pd.DataFrame) -> TextTable:
    columns: dict[str, Cell] = {
        "Task accuracy": partial(measure, name="task_accuracy"),
        "… on validation rows": mean_cell("validation_task_accuracy"),
        "Own adversary": partial(measure, name="own_adversary_accuracy"),
        "Fresh attack": _interval("attack_accuracy"),
        "Attack on validation rows": mean_cell("validation_attack_accuracy"),
        "Majority floor": mean_cell("majority_accuracy"),
        "Task-only floor": mean_cell("task_only_accuracy"),
        "Attack's advantage": _interval("attack_advantage"),
        "… knowing the target": mean_cell("attack_advantage_given_target"),
        "ε": lambda row: BLANK if pd.isna(row["epsilon"]) else f"{row['epsilon']:.4g}",
    }
    caption = (
        "Continuous releases, which nothing certifies. ± is the standard deviation over seeds; "
        "brackets hold the mean of the seeds' 95% intervals."
    )
    if means["epsilon"].notna().any():
        caption += (
            " LDP's ε is for one released row. DPSGD's, at its configured δ, is for the training "
            "rows, and does nothing to hide the attribute of a released row."
        )
    return release_table(caption, means[~means["finite"]], columns)


def certified(means: pd.DataFrame) -> TextTable:
    columns: dict[str, Cell] = {
        "Task accuracy": partial(measure, name="task_accuracy"),
        "AUC": mean_cell("task_auc"),
        "Attack's advantage": mean_cell("attack_advantage"),
        "Certified advantage": bound_cell("certified_advantage"),
        "Exact guarantee": lambda row: BLANK if pd.isna(row["guarantee"]) else row["guarantee"],
        "FARE's bound": bound_cell("fare_certified_advantage"),
        "Attack's accuracy": mean_cell("attack_accuracy"),
        "Certified accuracy": bound_cell("certified_accuracy"),
        "Attack, knowing the target": mean_cell("attack_advantage_given_target"),
        "Certified, knowing the target": bound_cell("certified_advantage_given_target"),
        "Mixing t": mean_cell("mixing"),
    }
    caption = (
        "Certified releases, each with its own task accuracy. Unless the guarantee is exact, every "
        "seed has its own certificate: the largest is shown, rounded up. Other figures are means."
    )
    return release_table(caption, means[means["finite"]], columns)


def group_errors(results: Results, means: pd.DataFrame) -> TextTable:
    groups = results.groups[results.groups["experiment"].isin(means["experiment"])]
    columns: dict[str, Cell] = {}
    for index, (group, rows) in enumerate(groups.groupby("group", sort=False)):
        averaged = rows.groupby(RELEASE)[list(RATES)].mean().add_suffix(f"_{index}")
        means = means.join(averaged, on=RELEASE)
        columns |= {f"{group}: {title}": mean_cell(f"{r}_{index}") for r, title in RATES.items()}
    return release_table("The task's errors within each group.", means, columns)

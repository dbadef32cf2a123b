"""The page's tables for one experiment. `means` is its part of `Results.means`."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from attrveil.report.results import PRIVATE, RUN, Results
from attrveil.report.tables import BLANK, Table, ceiling, measure, number

Columns = dict[str, Callable[[pd.Series], str]]


def _table(caption: str, means: pd.DataFrame, columns: Columns) -> Table:
    if means["trouble"].any():
        columns = columns | {"Trouble": lambda row: row["trouble"]}
    rows = [
        [row["label"], row["release"], *(cell(row) for cell in columns.values())]
        for _, row in means.iterrows()
    ]
    header = ["Method", "Release", *columns]
    filled = [i for i in range(len(header)) if any(row[i] != BLANK for row in rows)]
    return Table(caption, [header[i] for i in filled], [[r[i] for i in filled] for r in rows], 2)


def _mean(name: str) -> Callable[[pd.Series], str]:
    return lambda row: number(row[name])


def _bound(name: str) -> Callable[[pd.Series], str]:
    return lambda row: ceiling(row[name])


def _interval(name: str) -> Callable[[pd.Series], str]:
    def cell(row: pd.Series) -> str:
        middle, low, high = (number(row[name + end]) for end in ("", "_low", "_high"))
        return BLANK if middle == BLANK else f"{middle} [{low}, {high}]"

    return cell


def attacked(means: pd.DataFrame) -> Table:
    columns: Columns = {
        "Task accuracy": partial(measure, name="task_accuracy"),
        "Own adversary": partial(measure, name="own_adversary_accuracy"),
        "Fresh attack": _interval("attack_accuracy"),
        "Majority floor": _mean("majority_accuracy"),
        "Task-only floor": _mean("task_only_accuracy"),
        "Attack's advantage": _interval("attack_advantage"),
        "… knowing the target": _mean("attack_advantage_given_target"),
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
    return _table(caption, means[~means["finite"]], columns)


def certified(means: pd.DataFrame) -> Table:
    columns: Columns = {
        "Task accuracy": partial(measure, name="task_accuracy"),
        "AUC": _mean("task_auc"),
        "Attack's advantage": _mean("attack_advantage"),
        "Certified advantage": _bound("certified_advantage"),
        "FARE's bound": _bound("fare_certified_advantage"),
        "Attack's accuracy": _mean("attack_accuracy"),
        "Certified accuracy": _bound("certified_accuracy"),
        "Attack, knowing the target": _mean("attack_advantage_given_target"),
        "Certified, knowing the target": _bound("certified_advantage_given_target"),
        "Mixing t": _mean("mixing"),
    }
    caption = (
        "Finite releases, each with its own task accuracy. Every seed has its own certificate: "
        "the largest is shown, rounded up. Other figures are means."
    )
    return _table(caption, means[means["finite"]], columns)


def theorems(means: pd.DataFrame) -> Table:
    def estimate(name: str) -> Callable[[pd.Series], str]:
        def cell(row: pd.Series) -> str:
            beaten = 1 - row["attack_accuracy"] < row[name]
            return number(row[name]) + (" beaten" if beaten else "")

        return cell

    def basis(row: pd.Series) -> str:
        if row["method"] in PRIVATE:
            return "not claimed"
        return "certified" if row["finite"] else "estimate"

    columns: Columns = {
        "Fresh attack's error": lambda row: number(1 - row["attack_accuracy"]),
        "3.1: at least": estimate("theorem_3_1"),
        "3.1, exact form": estimate("theorem_3_1_exact"),
        "Acc₀ + Acc₁": lambda row: number(2 - row["joint_error"]),
        "3.2: at most": _mean("theorem_3_2"),
        "Err₀ + Err₁": _mean("joint_error"),
        "3.3: at least": lambda row: (
            BLANK if pd.isna(row["theorem_3_3"]) else f"{row['theorem_3_3']:.4f}"
        ),
        "Basis of 3.2, 3.3": basis,
    }
    caption = (
        "Theorem 3.1 is always an estimate. Theorem 3.3 applies only where the advantage is at "
        "most D_JS, and is averaged over the seeds where it does."
    )
    return _table(caption, means, columns)


def group_errors(results: Results, means: pd.DataFrame) -> Table:
    rates = {"error": "error", "recall": "recall", "false_positive_rate": "false positives"}
    keys = [name for name in RUN if name != "lambda"]
    groups = results.groups[results.groups["experiment"].isin(means["experiment"])]
    columns: Columns = {}
    for index, (group, rows) in enumerate(groups.groupby("group", sort=False)):
        averaged = rows.groupby(keys)[list(rates)].mean().add_suffix(f"_{index}")
        means = means.join(averaged, on=keys)
        columns |= {f"{group}: {title}": _mean(f"{r}_{index}") for r, title in rates.items()}
    return _table("The task's errors within each group.", means, columns)

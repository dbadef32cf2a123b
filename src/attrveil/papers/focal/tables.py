"""The focal paper's Tables 1 to 3, its ablation and its table of attributes."""

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.papers.focal.experiment import FocalExperiment, front
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.papers.published import Quoted
from attrveil.report.text_table import TextTable, measure

COLUMNS = {
    "task_accuracy": "Task accuracy",
    "own_adversary_accuracy": "Normal probe",
    "strong_probe_accuracy": "Strong probe",
    "attack_accuracy": "Fresh attack",
    "task_only_accuracy": "Task-only floor",
}


def focal_tables(experiment: FocalExperiment, published: list[Quoted]) -> dict[str, TextTable]:
    def table(name: str, caption: str, ours: list[tuple[str, pd.Series]]) -> tuple[str, TextTable]:
        rows = [
            [label, row["release"], *(measure(row, column) for column in COLUMNS), row["trouble"]]
            for label, row in ours
        ]
        rows += [
            _quoted(q)
            for q in published
            if rows and (q.table, q.dataset) == (name, experiment.config["dataset"])
        ]
        titles = ["Method", "Release", *COLUMNS.values(), "Trouble"]
        if any(row[1] == "quoted" for row in rows):
            caption += " Rows marked “quoted” are the paper's figures, at its own scale."
        return name, TextTable(caption, titles, rows, labels=2).without_blank_columns()

    def labelled(rows: list[pd.Series]) -> list[tuple[str, pd.Series]]:
        return [(row["label"], row) for row in rows]

    without = map(experiment.unsanitised, ("mean", "sample"))
    fronts = experiment.contenders.groupby("method", sort=False)
    ablation = [
        (name, row) for name, run in experiment.ablation().items() for row in experiment.rows(run)
    ]
    return dict(
        [
            table(
                "table-1",
                "Table 1: each method and release, at the setting that validation rows chose.",
                labelled(experiment.tuned()),
            ),
            table(
                "table-2",
                "Table 2: plain entropy against focal entropy, and any run of the same VAE with no "
                "sanitiser.",
                labelled([*(r for r in without if r is not None), *experiment.tuned(PLAIN, FOCAL)]),
            ),
            table(
                "table-3",
                "Table 3: the normal probe against the strong one.",
                labelled(experiment.tuned(FOCAL)),
            ),
            table(
                "ablation",
                "The losses, added one by one, at the first setting in config.",
                ablation,
            ),
            table(
                "fronts",
                "Each method's front, chosen on validation rows.",
                labelled([row for _, runs in fronts for _, row in front(runs).iterrows()]),
            ),
            ("attributes", _attributes(experiment)),
        ]
    )


def _quoted(row: Quoted) -> list[str]:
    figures = (row.task, row.normal, row.strong, None, None)  # the paper has no attack or floor
    return [row.label, "quoted", *(figure or BLANK for figure in figures), ""]


def _attributes(experiment: FocalExperiment) -> TextTable:
    found = sorted(
        experiment.full_analysis.get("attributes", []), key=lambda row: row["correlation"]
    )
    figures = ("accuracy", "delta_accuracy", "correlation", "prior")
    return TextTable(
        "Each attribute, by a normal classifier on the mean of z_tar, for one seed. Δ is that "
        "accuracy less the one on z_res. The correlation is the root of the share of the "
        "attribute's variance that identity explains.",
        ["Attribute", "Accuracy", "Δ-accuracy", "Correlation with identity", "Prior"],
        [[row["attribute"].replace("_", " "), *(number(row[f]) for f in figures)] for row in found],
    )

"""The focal paper's Tables 1 to 3, its ablation and its table of attributes."""

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.papers.focal.experiment import FocalExperiment, front
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.papers.published import Quoted
from attrveil.report.text_table import TextTable, measure
from attrveil.report.wording import Wording

WORDS = Wording("papers/focal/templates/wording.jinja")
COLUMNS = {
    "task_accuracy": "Task accuracy",
    "own_adversary_accuracy": "Normal probe",
    "strong_probe_accuracy": "Strong probe",
    "attack_accuracy": "Fresh attack",
    "task_only_accuracy": "Task-only floor",
}


def focal_tables(experiment: FocalExperiment, published: list[Quoted]) -> dict[str, TextTable]:
    without = [row for row in map(experiment.unsanitised, ("mean", "sample")) if row is not None]
    fronts = experiment.contenders.groupby("method", sort=False)
    ours = {
        "table-1": experiment.tuned(),
        "table-2": without + experiment.tuned(PLAIN, FOCAL),
        "table-3": experiment.tuned(FOCAL),
        "ablation": [
            dict(row, label=losses)
            for losses, run in experiment.ablation().items()
            for row in experiment.rows(run)
        ],
        "fronts": [row for _, runs in fronts for _, row in front(runs).iterrows()],
    }
    quoted = [row for row in published if row.dataset == experiment.config["dataset"]]
    tables = {name: _table(name, rows, quoted) for name, rows in ours.items() if rows}
    return tables | {"attributes": _attributes(experiment)}


def _table(name: str, ours: list[pd.Series], published: list[Quoted]) -> TextTable:
    rows = [_cells(row) for row in ours]
    quoted = [_quoted(row) for row in published if row.table == name]
    caption = WORDS.text("caption", name, bool(quoted))
    titles = ["Method", "Release", *COLUMNS.values(), "Active dimensions", "KL, nats", "Trouble"]
    return TextTable(caption, titles, rows + quoted, labels=2).without_blank_columns()


def _cells(row: pd.Series) -> list[str]:
    figures = (measure(row, one) for one in COLUMNS)
    latent = number(row["active_dimensions"], 0), number(row["kl_nats"], 1)
    return [row["label"], row["release"], *figures, *latent, row["trouble"]]


def _quoted(row: Quoted) -> list[str]:
    figures = (row.task, row.normal, row.strong, None, None)  # the paper has no attack or floor
    return [row.label, "quoted", *(figure or BLANK for figure in figures), "", "", ""]


def _attributes(experiment: FocalExperiment) -> TextTable:
    found = sorted(
        experiment.full_analysis.get("attributes", []), key=lambda row: row["correlation"]
    )
    figures = ("accuracy", "delta_accuracy", "correlation", "prior")
    return TextTable(
        WORDS.text("caption", "attributes"),
        ["Attribute", "Accuracy", "Δ-accuracy", "Correlation with identity", "Prior"],
        [[row["attribute"].replace("_", " "), *(number(row[f]) for f in figures)] for row in found],
    )

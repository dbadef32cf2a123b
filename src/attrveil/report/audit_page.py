"""The page of `audit` and `protect`."""

from collections.abc import Iterator
from typing import Any

from attrveil.report.rendering import render
from attrveil.report.tables import BLANK, Table, ceiling, number

Figures = dict[str, Any]


def audit_page(result: Figures) -> str:
    sections = [
        (found["sensitive"], list(_tables(result, found))) for found in result["attributes"]
    ]
    return render("audit.html", result=result, sections=sections, budgets=_budgets(result))


def _cell(figures: Figures, name: str) -> str:
    if figures.get(name) is None:
        return BLANK
    if "certified" in name:
        return ceiling(figures[name])
    ends = [number(figures[name + end]) for end in ("_low", "_high") if name + end in figures]
    return number(figures[name]) + (f" [{', '.join(ends)}]" if ends else "")


def _tables(result: Figures, found: Figures) -> Iterator[Table]:
    stages = {
        "Unprotected": found.get("before"),
        "Release" if result["method"] else "As it stands": found,
    }
    stages |= {
        "Kept columns": found.get("kept_alone"),
        "Release and kept": found.get("kept_with_release"),
    }
    shown = {title: figures for title, figures in stages.items() if figures}
    measures = {
        "attack_advantage": "Attack's advantage",
        "certified_advantage": "Certified advantage",
        "attack_advantage_given_target": "Attack's advantage, knowing the target",
        "certified_advantage_given_target": "Certified advantage, knowing the target",
        "attack_accuracy": "Attack's accuracy",
        "certified_accuracy": "Certified accuracy",
        "majority_accuracy": "Floor: guessing the largest group",
        "task_only_accuracy": "Floor: guessing from the predicted target",
        "task_accuracy": "Task accuracy",
        "task_majority_accuracy": "Task accuracy of a constant guess",
        "task_auc": "Task AUC",
    }
    rows = [[title, *(_cell(f, name) for f in shown.values())] for name, title in measures.items()]
    yield Table(
        "On held-out rows. Brackets hold 95% intervals, and certified figures are upper bounds.",
        ["", *shown],
        [row for row in rows if set(row[1:]) != {BLANK}],
    )

    grouped = {title: figures["groups"] for title, figures in shown.items() if "groups" in figures}
    rates = {"error": "error", "recall": "recall", "false_positive_rate": "false positives"}
    rates = {n: t for n, t in rates.items() if any(n in g[0] for g in grouped.values())}
    if grouped:
        yield Table(
            "The task's errors within each group. Protection can move errors between groups.",
            [
                "Group",
                "Test rows",
                *(f"{stage}: {title}" for title in rates.values() for stage in grouped),
            ],
            [
                [
                    same[0]["group"],
                    f"{same[0]['rows']:,}",
                    *(_cell(g, rate) for rate in rates for g in same),
                ]
                for same in zip(*grouped.values(), strict=True)
            ],
        )
    if columns := found.get("before", found).get("columns"):
        yield Table(
            "What each unprotected column gives away by itself, to a small tree on validation "
            "rows.",
            ["Column", "Advantage", ""],
            [
                [c["column"], number(c["advantage"], 2), "determines it" * c["determines"]]
                for c in columns
            ],
        )


def _budgets(result: Figures) -> Table:
    return Table(
        "From the same fit. Each certificate holds by itself; only the chosen budget's encoder is "
        "saved.",
        ["Largest advantage", "Task accuracy", "Task AUC", "Share given a constant code"],
        [
            [
                f"{row['max_advantage']:g}"
                + " (chosen)" * (row["max_advantage"] == result["max_advantage"]),
                *(_cell(row, name) for name in ("task_accuracy", "task_auc", "mixing")),
            ]
            for row in result.get("budgets", [])
        ],
    )

"""An experiment's main figure: a row for each method, so that no mark can hide another."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from attrveil.core.formatting import ceiling
from attrveil.report.comparison import Comparison
from attrveil.report.names import collapsed, method_name, plain_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.style import (
    BLUE,
    CERTIFIED,
    FLOOR,
    GREY,
    OWN_ADVERSARY,
    RED,
    TWO_COLUMNS,
    canvas,
)

ROW_INCHES = 0.19
# Each panel's title, what is below its axis, and the colour and format of its figures.
PANELS = {
    "task_accuracy": ("Task accuracy", "higher is more useful", BLUE, ".1%"),
    "use_kept": ("Use kept", "for other targets", BLUE, "z.0%"),
    "attack_accuracy": ("Fresh attack", "lower is more private", RED, ".1%"),
    "attack_advantage": ("Attack's advantage", "0 is blind, 1 is certain", RED, "z.2f"),
}


def dot_plot(comparison: Comparison, stem: Path) -> None:
    rows = _rows(comparison)
    columns = [column for column in PANELS if column in rows.dropna(axis=1, how="all")]
    with canvas(stem, TWO_COLUMNS, 0.95 + ROW_INCHES * len(rows)) as figure:
        axes = figure.subplots(1, len(columns), sharey=True, squeeze=False).flat
        for ax, column in zip(axes, columns, strict=True):
            _dots(ax, rows, column)
            _references(ax, rows, column)


def _rows(comparison: Comparison) -> pd.DataFrame:
    rows = []
    for row in comparison.each_release():
        if pd.notna(unprotected := row.get("unprotected_task_accuracy")):
            name = f"{method_name(row['method'])}'s models, unprotected"
            rows.append({"name": name, "task_accuracy": unprotected})
        remark = " (no protection)" if row["method"] == USUAL_BASELINE else ""
        remark += collapsed(row, "task_accuracy")
        rows.append(dict(row) | {"name": plain_name(row) + remark})
        if row["finite"]:  # no paper names an adversary for such a release
            rows[-1]["own_adversary_accuracy"] = None
    return pd.DataFrame(rows).assign(constant_accuracy=comparison.constant)


def _dots(ax: Axes, rows: pd.DataFrame, column: str) -> None:
    """The panel's main marks, with their figures in a column on its right."""
    title, direction, colour, form = PANELS[column]
    ax.set_title(title, fontweight="bold")
    ax.set_xlabel(direction, color=GREY)
    ax.set_yticks(rows.index, rows["name"])
    ax.set_ylim(len(rows) - 0.3, -0.7)
    ax.margins(x=0.11)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")
    ax.grid(False, axis="x")
    ax.plot(rows[column], rows.index, "o", color=colour, ms=4.5, mec="white", mew=0.4, zorder=6)
    for row, value in rows[column].dropna().items():
        ax.text(1.02, row, format(value, form), transform=ax.get_yaxis_transform(), va="center")


def _references(ax: Axes, rows: pd.DataFrame, column: str) -> None:
    """What the dots are to be set against: floors, the own adversary, and certificates."""
    # A bound on the advantage, if it is below 1, says more than one on the accuracy.
    by_advantage = rows["certified_advantage"].lt(1)
    if column == "task_accuracy":
        label = "A constant guess of the target, or an attack on the prediction alone"
        ax.plot(rows["constant_accuracy"], rows.index, label=label, **FLOOR)
    elif column == "attack_accuracy":
        ax.plot(rows["task_only_accuracy"], rows.index, **FLOOR)
        if len(own := rows["own_adversary_accuracy"].dropna()):
            ax.hlines(own.index, own, rows[column][own.index], RED, lw=0.8, alpha=0.35)
            ax.plot(own, own.index, color=RED, label="Own adversary", **OWN_ADVERSARY)
        has_accuracy_budget = rows["budget"].notna() & rows["budgeted"].eq(False)
        _bounds(ax, rows.loc[~by_advantage | has_accuracy_budget, "certified_accuracy"], ".1%")
    elif column == "attack_advantage":
        ax.set_xlim(-0.08, 1.04)
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        _bounds(ax, rows.loc[by_advantage, "certified_advantage"], ".3f")


def _bounds(ax: Axes, bounds: pd.Series, form: str) -> None:
    for row, bound in bounds.dropna().items():
        ax.plot(bound, row, **CERTIFIED)
        words = f"certified ≤ {float(ceiling(bound)):{form}}" if bound else "proved: 0"
        side, shift = ("left", 9) if bound < sum(ax.get_xlim()) / 2 else ("right", -12)
        text = ax.annotate(words, (bound, row), (shift, 0), textcoords="offset points")
        text.set(ha=side, va="center", fontsize="small", bbox={"color": "white", "pad": 1})

"""An experiment's main figure: a row for each method, so that no mark can hide another."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from attrveil.core.formatting import ceiling
from attrveil.report.comparison import Comparison
from attrveil.report.results import method_name, plain_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.style import (
    BLUE,
    CERTIFIED,
    FLOOR,
    GREY,
    NARROW_INCHES,
    OWN_ADVERSARY,
    RED,
    canvas,
)

ROW_INCHES = 0.26
PERCENT = "{:.1%}".format


def lineup(comparison: Comparison, stem: Path, narrow: bool = False) -> None:
    """A narrow one, for phones, has its panels above each other."""
    rows = _rows(comparison)
    panels = [draw for column, draw in PANELS.items() if column in rows.dropna(axis=1, how="all")]
    shape = (len(panels), 1) if narrow else (1, len(panels))
    width = NARROW_INCHES if narrow else max(10, 2.2 + 3 * len(panels))
    with canvas(stem, width, shape[0] * (1.45 + ROW_INCHES * len(rows)), not narrow) as figure:
        axes = figure.subplots(*shape, sharey=True, squeeze=False).flat
        for ax, draw in zip(axes, panels, strict=True):
            ax.set_yticks(rows.index, rows["name"])
            ax.set_ylim(len(rows) + 0.5, -2.2)
            ax.margins(x=0.11)
            ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")
            ax.grid(False, axis="x")
            draw(ax, rows)


def _rows(comparison: Comparison) -> pd.DataFrame:
    rows = []
    for row in comparison.each_release():
        if pd.notna(unprotected := row.get("unprotected_task_accuracy")):
            name = f"{method_name(row['method'])}'s models, unprotected"
            rows.append({"name": name, "task_accuracy": unprotected})
        remark = " (no protection)" if row["method"] == USUAL_BASELINE else ""
        rows.append(dict(row) | {"name": plain_name(row) + remark})
        if row["finite"]:  # no paper names an adversary for such a release
            rows[-1]["own_adversary_accuracy"] = None
    return pd.DataFrame(rows).assign(constant_accuracy=comparison.constant)


def _task(ax: Axes, rows: pd.DataFrame) -> None:
    _title(ax, "Task accuracy", "higher is more useful")
    _dots(ax, rows["task_accuracy"], BLUE, PERCENT)
    _floor(ax, rows["constant_accuracy"], "constant guess")


def _use_kept(ax: Axes, rows: pd.DataFrame) -> None:
    _title(ax, "Use kept for other targets", "higher is more useful")
    _dots(ax, rows["use_kept"], BLUE, "{:z.0%}".format)


def _accuracy(ax: Axes, rows: pd.DataFrame) -> None:
    _title(ax, "Attacker's accuracy", "lower is more private")
    fresh, own = rows["attack_accuracy"], rows["own_adversary_accuracy"].dropna()
    ax.hlines(own.index, own, fresh[own.index], RED, lw=1, alpha=0.35)
    ax.plot(own, own.index, color=RED, **OWN_ADVERSARY)
    _dots(ax, fresh, RED, PERCENT)
    _floor(ax, rows["task_only_accuracy"].dropna(), "from the prediction alone")
    # A bound on the advantage, if it is below 1, says more and has its own panel.
    by_accuracy = ~rows["certified_advantage"].lt(1) | rows["release"].str.startswith("accuracy=")
    _bounds(ax, rows.loc[by_accuracy, "certified_accuracy"].dropna(), PERCENT)

    for row, x in fresh.dropna().head(1).items():
        _name(ax, "fresh attack", (x, row), -1.7, _roomier_side(ax.get_xlim(), x))
        for own_row, own_x in own.head(1).items():
            # The text may neither leave the panel nor cross the other's line.
            ends = [*ax.get_xlim(), x]
            room = max(end for end in ends if end < own_x), min(end for end in ends if end >= own_x)
            _name(ax, "own adversary", (own_x, own_row), -0.95, _roomier_side(room, own_x))


def _advantage(ax: Axes, rows: pd.DataFrame) -> None:
    _title(ax, "Fresh attack's advantage", "0 is blind, 1 is certain")
    _dots(ax, rows["attack_advantage"], RED, "{:z.2f}".format)
    ax.set_xlim(-0.08, 1.04)
    ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    _bounds(ax, rows.loc[rows["certified_advantage"].lt(1), "certified_advantage"])


PANELS = {
    "task_accuracy": _task,
    "use_kept": _use_kept,
    "attack_accuracy": _accuracy,
    "attack_advantage": _advantage,
}


def _title(ax: Axes, title: str, direction: str) -> None:
    ax.set_title(title, fontweight="bold")
    ax.set_xlabel(direction, color=GREY)


def _dots(ax: Axes, values: pd.Series, colour: str, written: Callable[[float], str]) -> None:
    """The panel's main marks, with their figures in a column on its right."""
    ax.plot(values, values.index, "o", color=colour, ms=6, mec="white", mew=0.5, zorder=6)
    for row, value in values.dropna().items():
        ax.text(1.02, row, written(value), transform=ax.get_yaxis_transform(), va="center")


def _floor(ax: Axes, floors: pd.Series, words: str) -> None:
    ax.plot(floors, floors.index, **FLOOR)
    for row, x in floors.tail(1).items():
        _name(ax, words, (x, row), ax.get_ylim()[0] - 0.5, _roomier_side(ax.get_xlim(), x))


def _bounds(ax: Axes, bounds: pd.Series, written: Callable[[float], str] = ceiling) -> None:
    for row, bound in bounds.items():
        ax.plot(bound, row, **CERTIFIED)
        words = f"certified: at most {written(float(ceiling(bound)))}" if bound else "proved: 0"
        side = _roomier_side(ax.get_xlim(), bound)
        ax.annotate(
            words,
            (bound, row),
            (13 if side == "left" else -16, 0),
            textcoords="offset points",
            ha=side,
            va="center",
            fontsize="small",
            bbox={"color": "white", "pad": 1},
        )


def _roomier_side(room: tuple[float, float], x: float) -> str:
    """The alignment with which a text that starts at x has more room."""
    return "left" if x < sum(room) / 2 else "right"


def _name(ax: Axes, words: str, mark: tuple[float, int], y: float, side: str) -> None:
    """Write what a mark is, in the free band above or below the rows."""
    x, row = mark
    ax.vlines(x, row + (0.35 if y > row else -0.35), y, GREY, lw=0.6)
    ax.text(x, y, f" {words} ", ha=side, va="center", fontsize="small", in_layout=False)

"""The look of every figure: Okabe and Ito's colours, always backed by a shape or a position."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.markers import CARETLEFT

from attrveil.report.results import Results

BLUE, SKY, GREEN = "#0072B2", "#56B4E9", "#009E73"
ORANGE, RED, PINK = "#E69F00", "#D55E00", "#CC79A7"
BLACK, GREY = "#000000", "#777777"

COLUMN, TWO_COLUMNS = 3.5, 7.0  # of a journal, in inches. Every figure has one of these widths.
DPI = 220

# Each of these marks means one thing, in every figure.
OWN_ADVERSARY: dict[str, Any] = {"ls": "", "marker": "o", "ms": 6.5, "mfc": "none", "mew": 0.8}
FLOOR: dict[str, Any] = {"ls": "", "marker": "|", "ms": 10, "mew": 1, "color": GREY}
CERTIFIED: dict[str, Any] = {"ls": "", "marker": CARETLEFT, "ms": 7, "color": BLACK, "zorder": 5}

MARKS = {
    "norm-train": (BLACK, "*"),
    "pca": (GREY, "v"),
    "ppls": (GREY, "<"),
    "plda": (GREY, ">"),
    "alt-up": (ORANGE, "o"),
    "max-ent": (PINK, "D"),
    "grl": (RED, "s"),
    "ldp": (SKY, "P"),
    "dpsgd": (SKY, "X"),
    "leace": (BLACK, "p"),
    "fare": (GREEN, "^"),
    "channel": (BLUE, "o"),
    "match": (PINK, "H"),
    "unprotected": (GREY, "o"),
    "focal-entropy": (RED, "d"),
    "entropy-vae": (SKY, "s"),
    "kernel-sarl": (GREEN, "v"),
    "odr": (GREY, "X"),
    "ml-vae": (GREEN, "P"),
    "szabo": (ORANGE, "^"),
    "cycle-vae": (PINK, "p"),
    "drnet": (BLUE, "<"),
    "lord": (ORANGE, "X"),
    "d2ae": (BLACK, ">"),
}


def mark(results: Results, method: str) -> tuple[str, str]:
    """A method's colour and marker. Each of a user's methods gets a pair that no other has."""
    if method in MARKS:
        return MARKS[method]
    pairs = product((BLUE, RED, GREEN, PINK, ORANGE, SKY), "PD^sv>Xd<")  # no dot, and no star
    free = [pair for pair in pairs if pair not in MARKS.values()]
    listed = (
        name for one in results.study["experiments"].values() for name in one.get("methods", ())
    )
    own = [name for name in dict.fromkeys([*listed, *results.rows["method"]]) if name not in MARKS]
    return free[own.index(method) % len(free)]


def arrange(results: Results) -> list[list[str]]:
    """Experiments in rows of up to three. Those in a row have the same input and the same runs."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for name, means in results.experiments():
        kinds.setdefault((results.subject(name), *means["label"].unique()), []).append(name)
    return [kind[i : i + 3] for kind in kinds.values() for i in range(0, len(kind), 3)]


@contextmanager
def canvas(stem: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure; then add one legend for all its axes, and save it as PNG and PDF."""
    # A `$` in a name from config must not start mathematics.
    rules: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42, "grid.color": "#e6e6e6"}
    rules |= {"axes.linewidth": 0.7, "grid.linewidth": 0.6, "lines.linewidth": 1}
    rules |= {"lines.markersize": 3.5, "xtick.major.size": 0, "ytick.major.size": 0}
    with sns.axes_style("whitegrid"), sns.plotting_context("paper", 0.76), mpl.rc_context(rules):
        figure = Figure((width, height), dpi=DPI, layout="constrained")
        yield figure
        legend: dict[str, Any] = {}
        for ax in figure.axes:
            handles, labels = ax.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        if legend:
            columns = int(figure.get_figwidth() / (0.45 + 0.052 * max(map(len, legend))))
            place: Any = "outside lower center"
            figure.legend(legend.values(), legend, loc=place, ncols=max(1, columns), frameon=False)
        # Laying out is the slowest part, and each saving would do it again.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        stem.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(stem.with_suffix(".png"))
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


@contextmanager
def panels(
    results: Results, stem: Path, rows: list[list[str]], heights: list[float]
) -> Iterator[dict[str, Axes]]:
    """Yield the axes of each experiment in `rows`."""
    width = COLUMN if max(map(len, rows), default=1) == 1 else TWO_COLUMNS
    with canvas(stem, width, 0.7 + sum(heights)) as figure:
        axes: dict[str, Axes] = {}
        if not rows:  # the workflow expects the file all the same
            figure.subplots().set_axis_off()
            figure.text(0.5, 0.5, "This study has no such release.", ha="center")
            yield axes
            return
        parts = figure.subfigures(len(rows), height_ratios=heights, squeeze=False)
        for names, [part] in zip(rows, parts, strict=True):
            line = part.subplots(1, len(names), sharey=True, squeeze=False).flat
            for name, ax in zip(names, line, strict=True):
                ax.set_title(results.title(name), fontweight="bold")
                axes[name] = ax
        yield axes

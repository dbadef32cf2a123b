"""The look of every figure: Okabe and Ito's colours, always backed by a shape or a position."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attrveil.report.results import Results

BLUE, SKY, GREEN = "#0072B2", "#56B4E9", "#009E73"
ORANGE, RED, PINK = "#E69F00", "#D55E00", "#CC79A7"
BLACK, GREY = "#000000", "#777777"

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
    pairs = product("h8*dD^v<>", (BLUE, RED, GREEN, PINK, ORANGE, SKY))
    free = [(colour, shape) for shape, colour in pairs if (colour, shape) not in MARKS.values()]
    listed = (
        name for one in results.study["experiments"].values() for name in one.get("methods", ())
    )
    own = [name for name in dict.fromkeys([*listed, *results.rows["method"]]) if name not in MARKS]
    return free[own.index(method) % len(free)]


def arrange(results: Results, names: Iterable[str]) -> list[list[str]]:
    """Experiments in rows of up to three. A row has one kind of input, and so shares an axis."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        kinds.setdefault(results.subject(name), []).append(name)
    return [kind[i : i + 3] for kind in kinds.values() for i in range(0, len(kind), 3)]


@contextmanager
def canvas(stem: Path, width: float, height: float, dpi: int = 150) -> Iterator[Figure]:
    """Yield a figure; then add one legend for all its axes, and save it as PNG and PDF."""
    # A `$` in a name from config must not start mathematics.
    rules: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42, "grid.color": "#e6e6e6"}
    with sns.axes_style("whitegrid"), sns.plotting_context("paper", 1.1), mpl.rc_context(rules):
        figure = Figure((width, height), layout="constrained")
        yield figure
        legend: dict[str, Any] = {}
        for ax in figure.axes:
            handles, labels = ax.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        if legend:
            columns = int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, legend))))
            figure.legend(
                legend.values(),
                legend,
                loc="outside lower center",
                ncols=max(1, columns),
                frameon=False,
            )
        stem.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(stem.with_suffix(".png"), dpi=dpi)
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


@contextmanager
def panels(
    results: Results, stem: Path, rows: list[list[str]], heights: list[float]
) -> Iterator[dict[str, Axes]]:
    """Yield the axes of each experiment in `rows`."""
    columns = max(map(len, rows))
    width = {1: 7, 2: 9.5, 3: 11.4}[columns]
    with canvas(stem, width, 1 + sum(heights)) as figure:
        spacing = {"wspace": 0.06, "hspace": 0.06, "height_ratios": heights}
        grid = figure.subplots(len(rows), columns, sharey="row", squeeze=False, gridspec_kw=spacing)
        axes = {}
        for names, line in zip(rows, grid, strict=True):
            for name, ax in zip_longest(names, line):
                if name is None:
                    ax.remove()
                else:
                    ax.set_title(results.title(name), fontweight="bold")
                    axes[name] = ax
        yield axes

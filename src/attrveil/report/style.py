"""The look of every figure: Okabe and Ito's colours, always backed by a shape or a position."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, SKY, ORANGE, RED, GREEN, PINK = (
    "#0072B2",
    "#56B4E9",
    "#E69F00",
    "#D55E00",
    "#009E73",
    "#CC79A7",
)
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
}


def mark(method: str) -> tuple[str, str]:
    """A method's colour and marker."""
    return MARKS.get(method, (BLACK, "h"))


@contextmanager
def panels(stem: Path, titles: list[str], height: float) -> Iterator[list[Axes]]:
    """Yield a row of axes; then add one legend for them all, and save as PNG and PDF."""
    # Names from config are text, whatever `$` they hold.
    rules: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42, "grid.color": "#e6e6e6"}
    with sns.axes_style("whitegrid"), sns.plotting_context("paper", 1.1), mpl.rc_context(rules):
        figure = Figure((max(7, 1.5 + 3.3 * len(titles)), height), layout="constrained")
        axes = list(
            figure.subplots(
                1, len(titles), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.06}
            )[0]
        )
        yield axes
        legend: dict[str, Any] = {}
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(title, fontweight="bold")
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
        figure.savefig(stem.with_suffix(".png"), dpi=150)
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})

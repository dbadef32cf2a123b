"""t-SNE of both streams, and the graphs of the adversary's remapping."""

from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import PLAIN
from attrveil.report.style import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, canvas

SHOWN = list(zip(cycle((BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK)), "os^Dv<>PXp"))
HUBS = 6  # drawn for each run


def t_sne(experiment: FocalExperiment, stem: Path) -> None:
    if not (maps := experiment.full_analysis.get("maps")):
        return
    looks = dict(zip(dict.fromkeys(maps["classes"]), SHOWN, strict=False))
    with canvas(stem, 9, 4.6) as figure:
        streams = {"target": "z_tar", "residual": "z_res"}
        for ax, (stream, title) in zip(figure.subplots(1, 2), streams.items(), strict=True):
            ax.scatter(*np.transpose(maps[stream]), s=5, color="#cccccc", lw=0)
            # Row by row, since a class that was drawn last would seem to own its cluster.
            for point, own_class in zip(maps[stream], maps["classes"], strict=True):
                if own_class in looks:
                    colour, marker = looks[own_class]
                    ax.plot(*point, color=colour, marker=marker, ms=4.5, mec="white", mew=0.3)
            ax.set(xticks=[], yticks=[])
            ax.set_title(title, fontweight="bold")


def hub_graphs(experiment: FocalExperiment, stem: Path) -> None:
    titles = dict.fromkeys(experiment.main(PLAIN), "Plain entropy")
    for run in experiment.variants("k"):
        settings = experiment.settings[run]
        titles[run] = (
            "Focal, by labels" if settings["similar"] == "labels" else f"k = {settings['k']}"
        )
    runs = [run for run in titles if experiment.analyses[run].get("edges")]
    if not runs:
        return
    with canvas(stem, 9, 1.35 * len(runs)) as figure:
        axes = figure.subplots(len(runs), squeeze=False).flat
        for ax, run in zip(axes, runs, strict=True):
            analysis = experiment.analyses[run]
            _busiest_hubs(ax, analysis["edges"])
            title = f"{titles[run]}\naverage degree {analysis['average_degree']:.2f}"
            ax.text(-0.7, 0, title, ha="right", va="center", fontweight="bold")
            ax.set(xlim=(-2.4, HUBS - 0.5), ylim=(-0.5, 0.5), aspect="equal")
            ax.set_axis_off()


def _busiest_hubs(ax: Axes, edges: list[list[int]]) -> None:
    """A star for each hub. The whole graph has too many edges to be read."""
    spokes = Counter(hub for _, hub, _ in edges)
    for place, (_, count) in enumerate(spokes.most_common(HUBS)):
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        x, y = place + 0.42 * np.sin(angles), 0.42 * np.cos(angles)
        ax.plot([np.full(count, place), x], [np.zeros(count), y], color="#bbbbbb", lw=0.5)
        ax.plot(x, y, ".", color=GREY, ms=4)
        disc = {"boxstyle": "circle", "color": BLUE}
        ax.text(place, 0, str(count), ha="center", va="center", color="white", bbox=disc)

"""t-SNE of both streams, and the graphs of the adversary's remapping."""

import math
from itertools import cycle
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.axes import Axes

from attrveil.core.randomness import stream
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import PLAIN
from attrveil.report.style import BLACK, BLUE, GREEN, ORANGE, PINK, RED, SKY, TWO_COLUMNS, canvas

SHOWN = list(zip(cycle((BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK)), "os^Dv<>PXp"))
MOST_REMAPPED = 400  # classes in a graph; of more, a random sample


def t_sne(experiment: FocalExperiment, stem: Path) -> None:
    if not (maps := experiment.full_analysis.get("maps")):
        return
    looks = dict(zip(dict.fromkeys(maps["classes"]), SHOWN, strict=False))
    with canvas(stem, TWO_COLUMNS, 3.5) as figure:
        streams = {"target": "z_tar", "residual": "z_res"}
        for ax, (name, title) in zip(figure.subplots(1, 2), streams.items(), strict=True):
            ax.scatter(*np.transpose(maps[name]), s=3, color="#cccccc", lw=0)
            # Row by row, since a class that was drawn last would seem to own its cluster.
            for point, own_class in zip(maps[name], maps["classes"], strict=True):
                if own_class in looks:
                    colour, marker = looks[own_class]
                    ax.plot(*point, color=colour, marker=marker, ms=3.4, mec="white", mew=0.3)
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
    graphs = [commonest_mistakes(experiment.analyses[run]["edges"]) for run in runs]
    largest = [max(count for _, count in graph.in_degree) for graph in graphs]
    columns = 2 if len(runs) in (2, 4) else 3
    rows = math.ceil(len(runs) / columns)
    with canvas(stem, TWO_COLUMNS, rows * (0.35 + TWO_COLUMNS / columns)) as figure:
        for place, (run, graph, hub) in enumerate(zip(runs, graphs, largest, strict=True), 1):
            ax = figure.add_subplot(rows, columns, place)
            _draw_graph(ax, graph, max(largest))
            degree = experiment.analyses[run]["average_degree"]
            ax.set_title(f"{titles[run]}\nlargest hub {hub}, average degree {degree:.1f}")


def commonest_mistakes(edges: list[list[int]]) -> nx.DiGraph:
    """An edge from each class to the one that it is most often taken for."""
    # Ties fall at random. By their order, the first classes would seem to be hubs.
    shuffled = stream(0, "hubs").permutation(edges).tolist()
    taken_for = {own: guess for own, guess, _ in sorted(shuffled, key=lambda edge: edge[2])}
    sources = list(dict.fromkeys(own for own, _, _ in shuffled))[:MOST_REMAPPED]
    return nx.DiGraph((own, taken_for[own]) for own in sources)


def _draw_graph(ax: Axes, graph: nx.DiGraph, largest: int) -> None:
    """Joined classes attract each other, so a hub gathers a cluster. All panels share a scale."""
    places = nx.forceatlas2_layout(graph.to_undirected(), max_iter=300, strong_gravity=True, seed=0)
    nodes = sorted(graph, key=graph.in_degree)
    shares = np.array([graph.in_degree(node) for node in nodes]) / largest
    nx.draw_networkx_edges(graph, places, ax=ax, arrows=False, width=0.4, edge_color="#aaaaaa")
    x, y = np.transpose([places[node] for node in nodes])
    ax.scatter(
        x, y, 3 + 130 * shares**1.5, shares, cmap="viridis", vmin=0, vmax=1.15, lw=0, zorder=3
    )
    ax.set(xticks=[], yticks=[])

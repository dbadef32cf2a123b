"""Task accuracy against leakage, a panel for each experiment."""

from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from attrveil.report.results import Results, method_name
from attrveil.report.style import GREY, arrange, mark, panels


def _panels(results: Results, stem: Path) -> AbstractContextManager[dict[str, Axes]]:
    rows = arrange(results, results.datasets)
    return panels(results, stem, rows, [3.6] * len(rows))


def _points(ax: Axes, results: Results, means: pd.DataFrame, x: str, filled: bool) -> None:
    for method, runs in means.dropna(subset=x).groupby("method", sort=False):
        colour, marker = mark(results, method)
        sns.scatterplot(
            runs,
            x=x,
            y="task_accuracy",
            marker=marker,
            s=90 if marker == "*" else 34,
            facecolor=colour if filled else "white",
            edgecolor="white" if filled else colour,
            linewidth=0.4 if filled else 0.9,
            label=method_name(method) if filled else None,
            legend=False,
            zorder=4 if filled else 3,
            ax=ax,
        )


def _hollow_key(ax: Axes, text: str) -> None:
    ax.plot([], [], "o", markerfacecolor="white", color=GREY, label=text)


def privacy_utility(results: Results, stem: Path) -> None:
    """How far each continuous release moves when a fresh attacker replaces its own adversary."""
    with _panels(results, stem) as axes:
        for name, everything in results.experiments():
            ax = axes[name]
            means = everything[~everything["finite"] | everything["guarantee"].notna()]
            ends = means["own_adversary_accuracy"], means["attack_accuracy"]
            ax.hlines(means["task_accuracy"], *ends, "#cccccc", lw=0.7, zorder=2)
            sweeps = means.sort_values("attack_accuracy").groupby(["method", "release"])
            for (method, _), runs in sweeps:
                colour, _ = mark(results, method)
                ax.plot(runs["attack_accuracy"], runs["task_accuracy"], c=colour, lw=0.8, zorder=3)
            _points(ax, results, means, "own_adversary_accuracy", filled=False)
            _points(ax, results, means, "attack_accuracy", filled=True)
            _hollow_key(ax, "Hollow: own adversary")
            ax.plot([], [], "o", color=GREY, label="Filled: fresh attack")
            ax.axvline(
                everything["majority_accuracy"].mean(), color=GREY, ls="--", label="Majority guess"
            )
            ax.set(xlabel="Attacker's accuracy (lower is more private)", ylabel="Task accuracy")


def certified_frontier(results: Results, stem: Path) -> None:
    """Certified upper bounds, and attacked lower bounds, on one axis."""
    with _panels(results, stem) as axes:
        for experiment, means in results.experiments():
            ax = axes[experiment]
            budgeted = means[means["budgeted"]].groupby(["method", "label"], sort=False)
            for (method, name), runs in budgeted:
                colour, marker = mark(results, method)
                graded = "codes=" in name
                curve = runs.sort_values("certified_advantage")
                ax.plot(
                    curve["certified_advantage"],
                    curve["task_accuracy"],
                    color=colour,
                    marker="d" if graded else marker,
                    markersize=3.5,
                    ls=":" if graded else "-",
                    label=f"{name}, certified",
                    zorder=5,
                )
            exact = means["guarantee"].notna()
            for _, run in means[exact].iterrows():
                colour, marker = mark(results, run["method"])
                place = run["certified_advantage"], run["task_accuracy"]
                name = f"{run['label']}, {run['guarantee']}"
                ax.plot(*place, marker, color=colour, ms=8, label=name, zorder=6, clip_on=False)
            quantised = means[means["finite"] & ~means["budgeted"] & ~exact]
            _points(ax, results, quantised, "certified_advantage", filled=False)
            _points(ax, results, means[~means["finite"]], "attack_advantage", filled=True)
            ax.plot([], [], "o", color=GREY, label="Filled: as attacked")
            _hollow_key(ax, "Hollow: quantised, certified")
            ax.set(
                xlabel="Advantage (lower is more private)", ylabel="Task accuracy", xlim=(0, 1.02)
            )

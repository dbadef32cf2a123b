"""Use against leakage at every setting, a panel for each experiment."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from attrveil.report.names import method_name
from attrveil.report.results import Results
from attrveil.report.style import FLOOR, GREY, arrange, mark, panels


def each_panel(results: Results, stem: Path) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Each experiment's axes and its releases, less the quantised ones and the ablations."""
    rows = arrange(results)
    with panels(results, stem, rows, [2.5] * len(rows)) as axes:
        for name, means in results.experiments():
            yield axes[name], means[~(means["quantised"] | means["stripped"])]


def sweeps(ax: Axes, results: Results, means: pd.DataFrame, x: str, y: str) -> None:
    """A mark for each release. A line joins those of one method and one kind of release."""
    means = means.dropna(subset=[x, y])
    kind = means["release"].mask(means["budget"].notna(), means["setting"])
    for (method, _), runs in means.sort_values(x).groupby(["method", kind], sort=False):
        colour, shape = mark(results, method)
        [line] = ax.plot(runs[x], runs[y], color=colour, lw=0.6, label=method_name(method))
        # Hollow, so that no mark hides another.
        line.set(marker=shape, ms=8 if shape == "*" else 5, mfc="none", mew=0.9)
        if (runs["graded"] & runs["budget"].notna()).all():
            line.set(ls="-.", label=f"{method_name(method)}, as a graded score")


def floors(ax: Axes, means: pd.DataFrame) -> None:
    """Level with each release, how accurate an attacker is who sees only its prediction."""
    places = means["task_only_accuracy"], means["task_accuracy"]
    [ticks] = ax.plot(*places, label="From the prediction alone", **FLOOR)
    ticks.set(ms=5, zorder=1.9)  # small, and behind the methods' marks


def privacy_utility(results: Results, stem: Path) -> None:
    for ax, means in each_panel(results, stem):
        # Where one class is large, a leak can leave the attack's accuracy at the majority's share.
        if all(map(results.has_few_classes, means["experiment"])):
            leak = "advantage"
        else:
            leak = "accuracy"
            floors(ax, means)
        sweeps(ax, results, means, f"attack_{leak}", "task_accuracy")
        ax.set(xlabel=f"Fresh attack's {leak}\n(lower is more private)", ylabel="Task accuracy")


def certified_frontier(results: Results, stem: Path) -> None:
    """What each certificate costs."""
    names = results.means.dropna(subset="certified_advantage")["experiment"].unique()
    certified = results.of(list(names))
    for ax, means in each_panel(certified, stem):
        everything = certified.means[certified.means["experiment"].isin(means["experiment"])]
        quantised = everything[everything["quantised"]]
        if means["certified_advantage"].isna().all():
            ax.set_title(f"{ax.get_title()}, quantised", fontweight="bold")
            sweeps(ax, results, quantised, "certified_advantage", "task_accuracy")
        else:
            places = quantised["certified_advantage"], quantised["task_accuracy"]
            ax.plot(*places, ".", color=GREY, alpha=0.7, label="Other methods, quantised")
            sweeps(ax, results, means, "certified_advantage", "task_accuracy")
        if pd.notna(own := means.get("unprotected_task_accuracy", pd.Series(dtype=float)).mean()):
            ax.axhline(own, color=GREY, ls=":", label="channel's models, unprotected")
        ax.set(xlabel="Certified advantage\n(lower is more private)", ylabel="Task accuracy")

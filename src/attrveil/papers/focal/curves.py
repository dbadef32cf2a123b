"""The focal paper's line plots. Each function draws nothing if its runs are missing."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.special import entr

from attrveil.papers.focal.experiment import FocalExperiment, front
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report.names import method_name
from attrveil.report.scatter import floors, sweeps
from attrveil.report.style import (
    BLACK,
    BLUE,
    COLUMN,
    GREEN,
    GREY,
    ORANGE,
    RED,
    TWO_COLUMNS,
    canvas,
    mark,
)


def trade_off(experiment: FocalExperiment, stem: Path) -> None:
    leaks = {"own_adversary_accuracy": "Normal probe", "attack_accuracy": "Fresh attack"}
    methods = experiment.contenders.groupby("method", sort=False)
    fronts = [front(runs) for _, runs in methods]
    means = experiment.means
    certified = means[means["finite"] & ~means["quantised"]]
    shown = pd.concat([*fronts, certified])
    with canvas(stem, TWO_COLUMNS, 3.7) as figure:
        axes = figure.subplots(1, 2, sharex=True, sharey=True)
        for ax, (x, title) in zip(axes, leaks.items(), strict=True):
            floors(ax, shown)
            sweeps(ax, experiment.results, shown, x, "task_accuracy")
            ax.set_xlabel("Attacker's accuracy (lower is more private)")
            ax.set_title(title, fontweight="bold")
        figure.axes[0].set(ylabel="Task accuracy", xlim=(0, None))  # last, as it freezes the scale


def illustration(experiment: FocalExperiment, stem: Path) -> None:
    """Computed from Eq. 7 to 9 for 20 classes, not from a run."""
    classes, mass = 20, np.linspace(0, 1, 401)
    with canvas(stem, TWO_COLUMNS, 2.7) as figure:
        left, right = figure.subplots(1, 2)
        for inside, colour, line in ((2, BLUE, "-"), (5, ORANGE, "--"), (10, BLACK, ":")):
            similar, outside = np.arange(classes) < inside, classes - inside
            tau = np.where(similar, outside / inside, inside / outside) / classes
            p = np.where(similar, mass[:, None] / inside, (1 - mass[:, None]) / outside)
            above = (classes * (p - tau) + 1 - p) / (1 - tau)
            pi = np.where(p <= tau, p / tau, above)
            name = f"{inside} similar classes" + (": plain entropy" if inside == outside else "")
            left.step(np.arange(1, classes + 1), tau, line, where="mid", color=colour, label=name)
            right.plot(
                mass, entr(pi / pi.sum(axis=1, keepdims=True)).sum(axis=1), line, color=colour
            )
        left.set(xlabel="Class, the similar ones first", ylabel="τ", xticks=[1, 5, 10, 15, 20])
        right.set(xlabel="Probability on the similar classes", ylabel="Off-centred entropy (nats)")


def sweep_over_k(experiment: FocalExperiment, stem: Path) -> None:
    runs = experiment.variants("k")
    if len(runs) < 2:
        return
    ks = [experiment.settings[run]["k"] for run in runs]
    lines = {
        "attack_accuracy": ("Fresh attack", RED, "s-"),
        "own_adversary_accuracy": ("Normal probe", BLUE, "o-"),
        "task_only_accuracy": ("Task-only floor", GREY, "--"),
    }
    with canvas(stem, TWO_COLUMNS, 2.7) as figure:
        for ax, release in zip(figure.subplots(1, 2, sharey=True), ("mean", "sample"), strict=True):
            rows = pd.DataFrame(experiment.rows(*runs, release=release))
            if len(rows) == len(ks):  # otherwise a run failed
                for column, (name, colour, style) in lines.items():
                    spread = rows[f"{column}_sd"]
                    ax.errorbar(ks, rows[column], spread, fmt=style, color=colour, label=name)
            ax.set(xscale="log", xlabel="Similar classes k", ylabel="Attacker's accuracy")
            ax.set_xticks(ks, map(str, ks))
            ax.xaxis.set_minor_locator(NullLocator())
            ax.set_title(f"The {release} of z_tar", fontweight="bold")
        figure.axes[0].set_ylim(bottom=0)


def _by_epoch(
    ax: Axes, experiment: FocalExperiment, curve: str, marker: str = "", suffix: str = ""
) -> None:
    for run in experiment.main(FOCAL, PLAIN):
        colour, _ = mark(experiment.results, run[0])
        style = marker + ("-" if run[0] == FOCAL else "--")
        _band(ax, experiment.curve(run, curve), style, colour, method_name(run[0]) + suffix)
    start = experiment.config["focal"]["pretraining"] + 0.5
    ax.axvline(start, color=GREY, ls=":", label="Sanitising starts")


def _band(ax: Axes, seeds: np.ndarray, style: str, colour: str, label: str) -> None:
    """A curve's mean over the seeds, and their range."""
    epochs = np.flatnonzero(np.isfinite(seeds).all(axis=0))
    seeds = seeds[:, epochs]
    ax.plot(epochs + 1, seeds.mean(axis=0), style, color=colour, label=label)
    ax.fill_between(epochs + 1, seeds.min(axis=0), seeds.max(axis=0), color=colour, alpha=0.2, lw=0)
    ax.set(xlabel="Epoch of the encoder", ylabel="Validation accuracy")
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def convergence(experiment: FocalExperiment, stem: Path) -> None:
    titles = {
        "validation_accuracy": "Target from z_tar",
        "adversary_accuracy": "Adversary on z_tar",
        "predictor_accuracy": "Sensitive class from z_res",
    }
    if experiment.main(FOCAL, PLAIN):
        with canvas(stem, TWO_COLUMNS, 2.6) as figure:
            for ax, (curve, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
                _by_epoch(ax, experiment, curve)
                ax.set_title(title, fontweight="bold")


def probes_by_epoch(experiment: FocalExperiment, stem: Path) -> None:
    if experiment.main(FOCAL, PLAIN) and experiment.config["focal"]["probe_every"]:
        with canvas(stem, COLUMN, 3.2) as figure:
            ax = figure.subplots()
            _by_epoch(ax, experiment, "normal_probe", "o", ", normal probe")
            _by_epoch(ax, experiment, "strong_probe", "^", ", strong probe")
            ax.set_ylim(bottom=0)


def leak_by_epoch(experiment: FocalExperiment, stem: Path) -> None:
    """Of focal entropy's main run, if a quick attack followed it."""
    runs = experiment.main(FOCAL)
    if not runs or "sample_attack" not in experiment.analyses[runs[0]]["curves"][0]:
        return
    with canvas(stem, TWO_COLUMNS, 4) as figure:
        # A leak among many classes is too small to be read on the task's scale.
        axes = figure.subplots(2, 2, sharex=True, height_ratios=[1, 2])
        axes[0, 1].sharey(axes[0, 0])
        for (task, leak), release in zip(axes.T, ("mean", "sample"), strict=True):
            _band(task, experiment.curve(runs[0], f"{release}_task"), "-", BLUE, "Task")
            _band(leak, experiment.curve(runs[0], f"{release}_attack"), "-", RED, "Quick attack")
            _band(
                leak, experiment.curve(runs[0], f"{release}_floor"), "--", GREY, "Task-only floor"
            )
            for row in experiment.rows(runs[0], release=release):
                whole = row["validation_attack_accuracy"]
                leak.axhline(whole, color=BLACK, ls=":", label="Fresh attack, at the kept epoch")
            task.set_title(f"The {release} of z_tar", fontweight="bold")
            task.set_xlabel("")
            leak.set_ylim(0, 1.08 * leak.get_ylim()[1])


def attribute_plot(experiment: FocalExperiment, stem: Path) -> None:
    table = pd.DataFrame(experiment.full_analysis.get("attributes", []))
    if table.empty:
        return
    table = table.sort_values("correlation")
    names = table["attribute"].str.replace("_", " ")
    with canvas(stem, TWO_COLUMNS, 0.7 + 0.13 * len(table)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        left.barh(names, table["correlation"], color=BLUE)
        right.barh(names, table["delta_accuracy"], color=GREEN)
        left.set(xlabel="Correlation with identity", ylim=(len(table) - 0.4, -0.6))
        right.set(xlabel="Accuracy on z_tar less that on z_res")

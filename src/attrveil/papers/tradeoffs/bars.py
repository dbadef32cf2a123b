"""The trade-offs paper's Figures 1 and 2: a bar for each method, a panel for each experiment."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from attrveil.papers.tradeoffs.paper import PRIVATE
from attrveil.report.results import Results
from attrveil.report.style import BLACK, BLUE, GREY, ORANGE, SKY, arrange, panels

BARS: dict[str, Any] = {
    "y": "label",
    "orient": "h",
    "errorbar": "sd",
    "err_kws": {"linewidth": 0.7, "color": BLACK},
    "saturation": 1,
}


def _panels(results: Results, stem: Path) -> Iterator[tuple[Axes, pd.DataFrame, list[str]]]:
    """Each experiment's axes, its continuous releases, and the order of all the bars."""
    rows = results.labelled_rows.dropna(subset="task_accuracy")
    rows = rows[rows["certified_advantage"].isna()]
    # A lone bar compares nothing, so it is drawn only if no experiment has more.
    bars = rows.groupby("experiment", sort=False)["label"].nunique()
    lines = arrange(results.of(list(bars.index[bars >= min(2, bars.max())])))
    orders = [list(rows.loc[rows["experiment"].isin(names), "label"].unique()) for names in lines]
    order_of = {name: order for names, order in zip(lines, orders, strict=True) for name in names}
    with panels(results, stem, lines, [0.6 + 0.19 * len(order) for order in orders]) as axes:
        for name, ax in axes.items():
            yield ax, rows[rows["experiment"] == name], order_of[name]
            ax.set_ylabel("")
            if legend := ax.get_legend():
                legend.remove()


def attacker_errors(results: Results, stem: Path) -> None:
    """Figure 1, with the fresh attack added."""
    attackers = {"own_adversary_accuracy": "Own adversary", "attack_accuracy": "Fresh attack"}
    for ax, rows, order in _panels(results, stem):
        errors = (1 - rows.set_index("label")[list(attackers)]).rename(columns=attackers)
        long = errors.reset_index().melt("label", var_name="attacker", value_name="error")
        sns.barplot(
            long, x="error", hue="attacker", order=order, palette=[SKY, ORANGE], ax=ax, **BARS
        )
        bounds = rows[~rows["method"].isin(PRIVATE)].groupby("label")["theorem_3_1"].mean()
        places = pd.Series([order.index(name) for name in bounds.index], dtype=float)
        ax.vlines(
            bounds, places - 0.46, places + 0.46, BLACK, lw=1.4, label="Theorem 3.1 (estimate)"
        )
        ax.axvline(
            1 - rows["majority_accuracy"].mean(), color=GREY, ls="--", label="Majority guess"
        )
        ax.set(xlabel="Attacker's error\n(higher is more private)", ylim=(len(order) - 0.4, -0.6))


def joint_errors(results: Results, stem: Path) -> None:
    """Figure 2: the sum of the two groups' errors on the task."""
    for ax, rows, order in _panels(results, stem):
        sns.barplot(rows, x="joint_error", order=order, color=BLUE, ax=ax, **BARS)
        ax.set(xlabel="Err₀ + Err₁ on the task\n(lower is better)", ylim=(len(order) - 0.4, -0.6))

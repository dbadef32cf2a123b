"""Results that go against what a reader expects, each with what is known of its cause."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from attrveil.core.formatting import ceiling
from attrveil.papers.tradeoffs.methods import ADVERSARIAL
from attrveil.report.chapter import Finding
from attrveil.report.comparison import Comparison
from attrveil.report.results import Results, listed, method_name, plain_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.verdicts import NEAR, exceeds, gap

LEAST_LOSS = 0.01  # in task accuracy


def worse_than_none(results: Results) -> Iterator[Finding]:
    """Adversarial methods that clearly leak more than the same network without an adversary."""
    methods, evidence = [], []
    for name in results.datasets:
        chosen = Comparison(results, name).chosen
        if (normal := chosen.get(USUAL_BASELINE)) is None:
            continue
        rows = [chosen[m] for m in ADVERSARIAL if m in chosen]
        if rows := [row for row in rows if _leaks_beyond(results, row, normal)]:
            methods += [method_name(row["method"]) for row in rows]
            leaks = listed(f"{row['attack_accuracy']:.1%} for {plain_name(row)}" for row in rows)
            evidence.append(
                f"{results.title(name)}: the fresh attack gets {leaks}, but "
                f"{normal['attack_accuracy']:.1%} for the same network with no adversary."
            )
    if evidence:
        evidence[0] += (
            " The likely cause, which is not tested here: to mislead its adversary the network "
            "must keep track of the attribute, while the task alone would let it forget."
        )
        yield Finding(f"{listed(methods)} can leak more than no protection does.", evidence)


def _leaks_beyond(results: Results, row: pd.Series, normal: pd.Series) -> bool:
    """By enough to matter, and by more than the seeds' own spread explains."""
    excess = gap(results, row, normal, "attack_accuracy")
    return excess.value > NEAR and bool(exceeds(excess))


def cost_of_mixing(results: Results) -> Iterator[Finding]:
    """A small budget that ends with a looser certificate and less accuracy than a larger one."""
    budgeted = results.means[results.means["budgeted"]].dropna(subset="task_accuracy")
    budgets = budgeted["release"].str.removeprefix("budget=").astype(float)
    ordered = budgeted.assign(budget=budgets).sort_values("budget")
    evidence = [
        f"{results.title(name)}: {plain_name(small)} has task accuracy "
        f"{small['task_accuracy']:.1%}, certified at {ceiling(small['certified_advantage'])}. "
        f"At a budget of {large['budget']:g} it has {large['task_accuracy']:.1%}, at "
        f"{ceiling(large['certified_advantage'])}. The test rows are too few to certify the "
        f"smaller budget as fitted, so {small['mixing']:.0%} of its rows get one fixed code."
        for (name, *_), runs in ordered.groupby(["experiment", "method", "setting"], sort=False)
        for (_, small), (_, large) in pairwise(runs.iterrows())
        if _is_dominated(small, large)
    ]
    yield Finding(
        "Too small a budget can cost accuracy and still give a looser certificate.", evidence
    )


def _is_dominated(small: pd.Series, large: pd.Series) -> bool:
    return (
        small["mixing"] > large["mixing"]
        and small["certified_advantage"] > large["certified_advantage"]
        and small["task_accuracy"] < large["task_accuracy"] - LEAST_LOSS
    )

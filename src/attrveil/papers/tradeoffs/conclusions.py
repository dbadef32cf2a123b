"""What the results say of the paper. Each finding is made only if its runs are there."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd

from attrveil.papers.tradeoffs.paper import PRIVATE
from attrveil.papers.tradeoffs.replicas import Agreement, Replica
from attrveil.papers.tradeoffs.theorem_table import is_beaten
from attrveil.report.comparison import Comparison
from attrveil.report.results import RELEASE, Results
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.significance import NEAR, exceeds, gap
from attrveil.report.wording import Finding, Wording

WORDS = Wording("papers/tradeoffs/templates/conclusions.jinja")
LEAST_LOSS = 0.01  # in task accuracy, to be worth a sentence
LEAST_SHIFT = 0.05  # and in one of a group's rates
WORSE = {"recall": -1, "false_positive_rate": 1}  # the direction in which each rate harms


def findings(results: Results, replicas: list[Replica]) -> list[Finding]:
    return [
        *_fresh_attack(results),
        *_reproduction(results, [replica for replica in replicas if replica.comparable]),
        *_collapses(results, replicas),
        *_worse_than_none(results),
        *_certified(results),
        *_cost_of_mixing(results),
        *_exact(results),
        *_against_fare(results),
        *_theorem(results),
    ]


def _fresh_attack(results: Results) -> Iterator[Finding]:
    means = results.means[~results.means["finite"]].dropna(subset="attack_accuracy")
    means = means[~means["repeat"]]
    adversarial = means[means["adversarial"]]
    shown = adversarial if len(adversarial) else means
    if shown.empty:
        return
    shown = shown.assign(floor=shown[["majority_accuracy", "floor_accuracy"]].max(axis=1))
    is_usual = (shown["method"] == "grl") & (shown["lambda"] == 1)
    yield WORDS.finding(
        "fresh_attack",
        are_adversarial=not adversarial.empty,
        total=len(shown),
        own=shown["own"].sum(),
        leaky=(shown["attack_accuracy_low"] > shown["floor"]).sum(),
        examples=shown.loc[is_usual.groupby(shown["experiment"], sort=False).idxmax()],
        nearest=shown.loc[(shown["attack_accuracy"] - shown["floor"]).idxmin()],
    )


def _reproduction(results: Results, replicas: list[Replica]) -> Iterator[Finding]:
    if not replicas:
        return
    methods = dict.fromkeys(replica.ours["method"] for replica in replicas)
    records = [_record([r for r in replicas if r.ours["method"] == name]) for name in methods]
    by_outcome: dict[bool | None, list[dict[str, Any]]] = {}
    for record in records:
        by_outcome.setdefault(record["reproduces"], []).append(record)
    untelling = [one.ours for one in replicas if one.agreement is Agreement.UNTELLING]
    yield WORDS.finding("reproduction", records, by_outcome, untelling, results.study["tolerance"])


def _record(replicas: list[Replica]) -> dict[str, Any]:
    """How one method's published figures fared."""
    agreed = sum(replica.agreement is Agreement.AGREES for replica in replicas)
    misses = [replica for replica in replicas if replica.agreement is Agreement.MISSES]
    misses.sort(key=lambda miss: abs(miss.difference), reverse=True)
    return {
        "method": replicas[0].ours["method"],
        "reproduces": False if misses else (agreed == len(replicas) or None),
        "agreed": agreed,
        "total": len(replicas),
        "misses": misses,
        # A few settings of a method can agree where the rest would not.
        "tried": len({(one.ours["sensitive"], str(one.ours["lambda"])) for one in replicas}),
        "published": replicas[0].settings_published,
    }


def _collapses(results: Results, replicas: list[Replica]) -> Iterator[Finding]:
    """The published figures that are mixtures of constant guesses, and our seeds at their runs."""
    if not (mixed := [one for one in replicas if one.mixture]):
        return
    runs = {(one.ours["experiment"], one.ours["label"]): one.ours for one in mixed}.values()
    ours = []
    for run in runs:
        comparison = Comparison(results, run["experiment"])
        last = results.by_seed(run, "last_epoch_task_accuracy").dropna()
        ours.append((run, last, int(sum(not comparison.is_of_use(one) for one in last))))
    yield WORDS.finding("collapses", mixed, max(mixed, key=lambda one: one.published[1]), ours)


def _worse_than_none(results: Results) -> Iterator[Finding]:
    """Adversarial methods, and the user's, that clearly leak more than an unprotected network."""
    found = []
    for name in results.datasets:
        chosen = Comparison(results, name).chosen
        normal = chosen.get(USUAL_BASELINE)
        rows = [r for r in chosen.values() if (r["adversarial"] or r["own"]) and normal is not None]
        excesses = [(row, gap(results, row, normal, "attack_accuracy")) for row in rows]
        # By enough to matter, and by more than the seeds' own spread explains.
        if worse := [row for row, excess in excesses if excess.value > NEAR and exceeds(excess)]:
            found.append((normal, worse))
    if found:
        yield WORDS.finding("worse_than_none", found, [row for _, rows in found for row in rows])


def _certified(results: Results) -> Iterator[Finding]:
    # Named beforehand: picking the best certificate afterwards would flatter it.
    means, budget = results.means.dropna(subset="task_accuracy"), results.study["headline_budget"]
    named = means[(means["method"] == "channel") & means["budgeted"] & (means["budget"] == budget)]
    named = named.drop_duplicates("experiment")
    if runs := [_with_costs(results, run) for _, run in named.iterrows()]:
        yield WORDS.finding("certified", budget, runs)


def _exact(results: Results) -> Iterator[Finding]:
    exact = results.means[results.means["guarantee"] == "exact"]
    if runs := [_with_costs(results, run) for _, run in exact.iterrows()]:
        yield WORDS.finding("exact", runs)


def _with_costs(results: Results, run: pd.Series) -> dict[str, Any]:
    best = results.best_unprotected(run["experiment"])
    return {
        "run": run,
        "constant": results.datasets[run["experiment"]]["constant_accuracy"],
        "better_model": best if best > run.dropna().get("unprotected_task_accuracy", 0) else None,
        "disparity": _disparity(results, run),
    }


def _disparity(results: Results, run: pd.Series) -> dict[str, Any] | None:
    """The group whose errors grow most, if any do by much."""
    groups = results.groups[results.groups["experiment"] == run["experiment"]]
    own = (groups[RELEASE] == run[RELEASE]).all(axis=1)
    plain = (groups["method"] == USUAL_BASELINE) & (groups["release"] == "plain")
    after, before = (groups[rows].groupby("group")[list(WORSE)].mean() for rows in (own, plain))
    harm = ((after - before) * pd.Series(WORSE)).stack()
    if not harm.max() >= LEAST_SHIFT:
        return None
    group, rate = worst = harm.idxmax()
    return {"group": group, "rate": rate, "after": after.at[worst], "before": before.at[worst]}


def _cost_of_mixing(results: Results) -> Iterator[Finding]:
    """A small budget that ends with a looser certificate and less accuracy than a larger one."""
    budgeted = results.means[results.means["budgeted"]].dropna(subset="task_accuracy")
    sweeps = budgeted.sort_values("budget").groupby(["experiment", "method", "setting"], sort=False)
    pairs = [
        (small, large)
        for _, runs in sweeps
        for (_, small), (_, large) in pairwise(runs.iterrows())
        if small["mixing"] > large["mixing"]
        and small["certified_advantage"] > large["certified_advantage"]
        and small["task_accuracy"] < large["task_accuracy"] - LEAST_LOSS
    ]
    if pairs:
        yield WORDS.finding("cost_of_mixing", pairs)


def _against_fare(results: Results) -> Iterator[Finding]:
    # A stable sort, so that every seed names a tree by the same one of its budgets.
    rows = results.labelled_rows.dropna(subset="certified_advantage")
    rows = rows.sort_values("certified_advantage", kind="stable")
    # A constant release is no rival, and several budgets may have chosen one tree.
    fare = rows[(rows["method"] == "fare") & (rows["status"] == "ok")]
    fare = fare.drop_duplicates(["experiment", "seed", "certified_advantage", "task_accuracy"])
    channel = rows[(rows["method"] == "channel") & ~rows["graded"]]
    fare = fare[fare["experiment"].isin(channel["experiment"])]
    if fare.empty:
        return
    pairs = pd.merge_asof(
        fare, channel, on="certified_advantage", by=["experiment", "seed"], suffixes=("_fare", "")
    )
    trees = [pairs["experiment"], pairs["setting_fare"], pairs["release_fare"]]
    gains, auc_gains = (
        (pairs[name] - pairs[f"{name}_fare"]).groupby(trees).mean(skipna=False)
        for name in ("task_accuracy", "task_auc")
    )
    ours, theirs = rows["certified_advantage"], rows["fare_certified_advantage"]
    yield WORDS.finding(
        "against_fare",
        gains=gains,
        as_accurate=(gains >= 0).sum(),
        auc_losses=-auc_gains[auc_gains < 0],
        tighter=(ours < theirs).sum(),
        looser=(ours > theirs).sum(),
        bounds=theirs.count(),
    )


def _theorem(results: Results) -> Iterator[Finding]:
    rows = results.labelled_rows.dropna(subset="theorem_3_1")
    runs = rows[rows["certified_advantage"].isna() & ~rows["method"].isin(PRIVATE)]
    beaten, exact = (runs[is_beaten(runs, name)] for name in ("theorem_3_1", "theorem_3_1_exact"))
    if len(runs):
        adversarial = beaten["adversarial"].sum()
        yield WORDS.finding("theorem", len(runs), len(beaten), adversarial, len(exact))

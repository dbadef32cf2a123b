"""What the results say of the paper, in plain words. Every claim is conditional on the numbers."""

from collections.abc import Iterator

import pandas as pd

from attrveil.papers.tradeoffs.methods import ADVERSARIAL, PRIVATE
from attrveil.papers.tradeoffs.reproduction import MEASURES, NO, RULE, UNTELLING, YES, Replica
from attrveil.papers.tradeoffs.surprises import cost_of_mixing, worse_than_none
from attrveil.papers.tradeoffs.theorem_table import is_beaten
from attrveil.report.chapter import Finding, unprotected
from attrveil.report.price import best_unprotected, who_pays
from attrveil.report.results import Results, listed, method_name, plain_name


def findings(results: Results, comparisons: list[Replica]) -> list[Finding]:
    found = [
        *_fresh_attack(results),
        *_reproduction(results, comparisons),
        *worse_than_none(results),
        *_certified(results),
        *cost_of_mixing(results),
        *_exact(results),
        *_against_fare(results),
        *_theorem(results),
    ]
    return [finding for finding in found if finding.evidence]


def _fresh_attack(results: Results) -> Iterator[Finding]:
    means = results.means[~results.means["finite"]].dropna(subset="attack_accuracy")
    adversarial = means[means["method"].isin(ADVERSARIAL)]
    shown = adversarial if len(adversarial) else means
    evidence = []
    for name, runs in shown.groupby("experiment", sort=False):
        usual = runs[(runs["method"] == "grl") & (runs["lambda"] == 1)]
        run = (usual if len(usual) else runs).iloc[0]
        evidence.append(
            f"{results.title(name)}: against {plain_name(run)}, its own adversary gets "
            f"{run['own_adversary_accuracy']:.1%}, where always guessing the larger group gives "
            f"{run['majority_accuracy']:.1%}. A fresh attack gets {run['attack_accuracy']:.1%}."
        )
    floor = shown[["majority_accuracy", "task_only_accuracy"]].max(axis=1)
    leaks = int((shown["attack_accuracy_low"] > floor).sum())
    what = "adversarially trained" if len(adversarial) else "uncertified"
    if leaks:
        claim = f"{leaks} of {len(shown)} {what} releases do not hide the attribute."
        nearest = (shown["attack_accuracy"] - floor).idxmin()
        run = shown.loc[nearest]
        evidence += [
            "A release counts if the low end of the attack's 95% interval, as a mean of the seeds, "
            "is above its floor: the larger group's share, or what the prediction alone reveals "
            "if that is more.",
            f"The nearest to its floor is {plain_name(run)} on {results.title(run['experiment'])}: "
            f"the attack gets {run['attack_accuracy']:.1%} over a floor of {floor[nearest]:.1%}, "
            f"at a task accuracy of {run['task_accuracy']:.1%}.",
        ]
    else:
        claim = f"No attack beat the floors' accuracy on {what} releases. That proves no safety."
    yield Finding(claim, evidence)


def _reproduction(results: Results, comparisons: list[Replica]) -> Iterator[Finding]:
    cells = [(c, name) for c in comparisons if c.comparable for name in MEASURES]
    if not cells:
        return
    by_method: dict[str, list[tuple[Replica, str]]] = {}
    for c, name in cells:
        by_method.setdefault(method_name(c.ours["method"]), []).append((c, name))
    groups: dict[str, list[str]] = {}
    for method, own in by_method.items():
        said = {c.verdict(name) for c, name in own}
        words = "reproduces" if said == {YES} else "is inconclusive"
        name = method + _coverage([c for c, _ in own])
        groups.setdefault("has misses" if NO in said else words, []).append(name)
    counts = "; ".join(f"{method} {_agreement(own)}" for method, own in by_method.items())
    evidence = [f"Figures that agree: {counts}.", RULE]
    if any(least := results.study["tolerance"].values()):
        evidence[1] += (
            " This preset always allows {:g} in the task and {:g} in the adversary.".format(*least)
        )
    evidence += _largest_misses(comparisons)
    if blind := [c for c, name in cells if c.verdict(name) == UNTELLING]:
        names = listed(method_name(c.ours["method"]) for c in blind)
        evidence.append(
            f"In {len(blind)} of the figures of {names}, the tolerance is so wide that an "
            "unprotected network would agree too."
        )
    claim = "; it ".join(f"{words} for {listed(methods)}" for words, methods in groups.items())
    yield Finding(f"The paper's Table 6 {claim}.", evidence)


def _coverage(replicas: list[Replica]) -> str:
    """A few settings of a method can agree where the rest would not."""
    tried = len({(c.ours["sensitive"], f"{c.ours['lambda']:g}") for c in replicas})
    published = replicas[0].settings_published
    return f" (run at {tried} of {published} settings)" if tried < published else ""


def _agreement(cells: list[tuple[Replica, str]]) -> str:
    agreed = sum(c.verdict(name) == YES for c, name in cells)
    misses = [abs(c.difference(name)) for c, name in cells if c.verdict(name) == NO]
    missed = f", and {len(misses)} off by up to {max(misses):.3f}" if misses else ""
    return f"{agreed} of {len(cells)}{missed}"


def _largest_misses(comparisons: list[Replica]) -> Iterator[str]:
    """Of each method, in each measure."""
    for method in dict.fromkeys(c.ours["method"] for c in comparisons):
        for name, title in MEASURES.items():
            misses = [
                c for c in comparisons if c.ours["method"] == method and c.verdict(name) == NO
            ]
            if misses:
                worst = max(misses, key=lambda c: abs(c.difference(name)))
                yield (
                    f"Largest miss in {title.lower()}: {plain_name(worst.ours)} on "
                    f"{worst.ours['sensitive']}, {worst.signed(name, 3)}."
                )


def _informed(run: pd.Series) -> str:
    advantage = run["attack_advantage_given_target"]
    return f"An attacker who also knows the true target has an advantage of {advantage:.2f}."


def _better_model(results: Results, run: pd.Series) -> str:
    """A sentence on the best model with no protection, unless that is the run's own."""
    best = best_unprotected(results, run["experiment"])
    if pd.isna(best) or best <= run.get("unprotected_task_accuracy", 0):
        return ""
    return f"The best unprotected model has {best:.1%}. "


def _certified(results: Results) -> Iterator[Finding]:
    budget, evidence = results.study["headline_budget"], []
    for name, means in results.experiments():
        # Named beforehand: picking the best certificate afterwards would flatter it.
        chosen = means[(means["method"] == "channel") & (means["release"] == f"budget={budget:g}")]
        for _, run in chosen.dropna(subset="task_accuracy").head(1).iterrows():
            evidence.append(
                f"{results.title(name)}: it has task accuracy {run['task_accuracy']:.1%} and AUC "
                f"{run['task_auc']:.3f}. {unprotected(run)}{_better_model(results, run)}A constant "
                f"guess has {results.datasets[name]['constant_accuracy']:.1%}. "
                f"{who_pays(results, run)}{_informed(run)}"
            )
    claim = (
        "channel is certified: with 95% confidence, no attacker who sees only its release has an "
        f"advantage above {budget:g}."
    )
    yield Finding(claim, evidence)


def _exact(results: Results) -> Iterator[Finding]:
    evidence = [
        f"{results.title(run['experiment'])}: task accuracy {run['task_accuracy']:.1%}. "
        f"{_better_model(results, run)}{who_pays(results, run)}As a check, the fresh attack's "
        f"advantage was {run['attack_advantage']:z.3f}. {_informed(run)}"
        for _, run in results.means[results.means["guarantee"] == "exact"].iterrows()
    ]
    claim = (
        "match releases whole rows at a proved advantage of 0, but needs the attribute when it is "
        "applied."
    )
    yield Finding(claim, evidence)


def _against_fare(results: Results) -> Iterator[Finding]:
    # A stable sort, so that every seed names a tree by the same one of its budgets.
    rows = results.rows.dropna(subset="certified_advantage")
    rows = rows.sort_values("certified_advantage", kind="stable")
    # A constant release is no rival, and several budgets may have chosen one tree.
    fare = rows[(rows["method"] == "fare") & (rows["status"] == "ok")]
    fare = fare.drop_duplicates(["experiment", "seed", "certified_advantage", "task_accuracy"])
    channel = rows[(rows["method"] == "channel") & ~rows["setting"].str.contains("codes=")]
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
    evidence = ["Each is set against channel's nearest decision with as strong a certificate."]
    if lower := (auc_gains < 0).sum():
        evidence[0] += f" But channel's AUC is lower at {lower}, by up to {-auc_gains.min():.2f}."
    if gains.notna().any():
        evidence.append(f"Task accuracy differs by {gains.min():+.3f} to {gains.max():+.3f}.")
    if unmatched := gains.isna().sum():
        evidence.append(f"At {unmatched} of them, channel has no such release for some seed.")
    evidence.append(
        "On the same encoders and rows, our bound is tighter than FARE's in "
        f"{(ours < theirs).sum()} of {theirs.count()} runs and looser in {(ours > theirs).sum()}."
    )
    claim = f"at least as accurate as FARE at {(gains >= 0).sum()} of FARE's {len(gains)} trees."
    yield Finding(f"channel is {claim}", evidence)


def _theorem(results: Results) -> Iterator[Finding]:
    rows = results.rows
    runs = rows[rows["certified_advantage"].isna() & ~rows["method"].isin(PRIVATE)]
    runs = runs.dropna(subset="theorem_3_1")
    beaten = [run["method"] for _, run in runs.iterrows() if is_beaten(run, "theorem_3_1")]
    exact = sum(is_beaten(run, "theorem_3_1_exact") for _, run in runs.iterrows())
    adversarial = sum(method in ADVERSARIAL for method in beaten)
    count = f"{len(beaten)}, {adversarial} of them adversarially trained" if beaten else "none"
    evidence = (
        "It needs the true H(A|Z), and gets the own adversary's cross-entropy, which is larger. "
        f"Of {len(runs)} runs, the fresh attack clearly beat this estimate in {count}. It beat "
        f"the estimate from the theorem's exact form in {exact}."
    )
    claim = "The paper's guarantee (Theorem 3.1), as the paper computes it, is only an estimate."
    yield Finding(claim, [evidence] if len(runs) else [])

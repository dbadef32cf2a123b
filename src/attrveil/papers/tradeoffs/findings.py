"""What the results say of the paper, in plain words. Every claim is conditional on the numbers."""

from collections.abc import Iterator

import pandas as pd

from attrveil.papers.tradeoffs.methods import ADVERSARIAL, PRIVATE
from attrveil.papers.tradeoffs.reproduction import MEASURES, NO, RULE, UNTELLING, YES, Replica
from attrveil.report.chapter import Finding
from attrveil.report.results import Results, method_name
from attrveil.report.tables import ceiling


def findings(results: Results, comparisons: list[Replica]) -> list[Finding]:
    found = [
        *_fresh_attack(results),
        *_reproduction(results, comparisons),
        *_certified(results),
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
            f"{results.title(name)}: {run['label']} holds its own adversary to "
            f"{run['own_adversary_accuracy']:.1%}, where always guessing the larger group gives "
            f"{run['majority_accuracy']:.1%}. An attacker trained afresh on the same release gets "
            f"{run['sensitive']} right for {run['attack_accuracy']:.1%} of people "
            f"(advantage {run['attack_advantage']:.2f}; 0 is blind, 1 is certain)."
        )
    floor = shown[["majority_accuracy", "task_only_accuracy"]].max(axis=1)
    leaks = int((shown["attack_accuracy_low"] > floor).sum())
    what = "GRL, ALT-UP or MAX-ENT" if len(adversarial) else "continuous"
    if leaks:
        claim = (
            f"{leaks} of {len(shown)} {what} releases do not hide the attribute. Anyone with the "
            "release and some labelled examples reads it better than the prediction alone allows."
        )
    else:
        claim = f"No attack beat the floors' accuracy on {what} releases. That proves no safety."
    yield Finding(claim, evidence)


def _reproduction(results: Results, comparisons: list[Replica]) -> Iterator[Finding]:
    cells = [(c, name) for c in comparisons if c.comparable for name in MEASURES]
    if not cells:
        reason = "No run has both a published figure and the paper's data, network and schedule."
        yield Finding("Nothing here counts as a reproduction of a published accuracy.", [reason])
        return
    verdicts: dict[str, set[str]] = {}
    for c, name in cells:
        verdicts.setdefault(method_name(c.ours["method"]), set()).add(c.verdict(name))
    groups: dict[str, list[str]] = {}
    for method, own in verdicts.items():
        said = "reproduces" if own <= {YES, UNTELLING} else "is inconclusive"
        groups.setdefault("has misses" if NO in own else said, []).append(method)
    evidence = [RULE]
    if any(least := results.study["tolerance"].values()):
        evidence[0] += (
            " This preset always allows {:g} in the task and {:g} in the adversary.".format(*least)
        )
    evidence += _largest_misses(comparisons)
    if blind := [c for c, name in cells if c.verdict(name) == UNTELLING]:
        listed = "; ".join(f"{c.ours['label']} on {c.ours['sensitive']}" for c in blind)
        evidence.append(f"The tolerance cannot tell these from no protection: {listed}.")
    claim = "; it ".join(f"{said} for {', '.join(methods)}" for said, methods in groups.items())
    yield Finding(f"Table 6 {claim}.", evidence)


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
                    f"Largest miss in {title.lower()}: {worst.ours['label']} on "
                    f"{worst.ours['sensitive']}, {worst.signed(name, 3)}."
                )


def _certified(results: Results) -> Iterator[Finding]:
    budget, evidence = results.study["headline_budget"], []
    for name, means in results.experiments():
        # Named beforehand: picking the best certificate afterwards would flatter it.
        chosen = means[(means["method"] == "channel") & (means["release"] == f"budget={budget:g}")]
        for _, run in chosen.dropna(subset="task_accuracy").head(1).iterrows():
            beside = f"a constant guess has {results.datasets[name]['constant_accuracy']:.1%}"
            normal = means[(means["method"] == "norm-train") & ~means["finite"]]["task_accuracy"]
            if normal.notna().any():
                beside += f", NORM-TRAIN {normal.mean():.1%}"
            evidence.append(
                f"{results.title(name)}: task accuracy {run['task_accuracy']:.1%} ({beside}) at "
                f"certified advantage {ceiling(run['certified_advantage'])}. An attacker who also "
                "knows the true target is not held to that, and reached "
                f"{run['attack_advantage_given_target']:.2f} within one target class."
            )
    if evidence:
        evidence.append(
            "This assumes people drawn independently from the test rows' population, and one "
            "release for each. The certified advantage is the largest of the seeds'."
        )
    claim = (
        f"channel's release is certified: with 95% confidence, no attacker who sees it alone has "
        f"an advantage above {budget:g}."
    )
    yield Finding(claim, evidence)


def _exact(results: Results) -> Iterator[Finding]:
    evidence = [
        f"{results.title(run['experiment'])}: task accuracy {run['task_accuracy']:.1%}. As a "
        f"check, the fresh attack's advantage was {run['attack_advantage']:z.3f}."
        for _, run in results.means[results.means["guarantee"] == "exact"].iterrows()
    ]
    claim = (
        "match releases a stand-in for each whole row, and every attacker who sees that alone has "
        "an advantage of exactly 0. It needs the attribute when applied."
    )
    yield Finding(claim, evidence)


def _against_fare(results: Results) -> Iterator[Finding]:
    rows = results.rows.dropna(subset="certified_advantage").sort_values("certified_advantage")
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
    gains = (
        (pairs["task_accuracy"] - pairs["task_accuracy_fare"])
        .groupby([pairs["experiment"], pairs["setting_fare"], pairs["release_fare"]])
        .agg(lambda seeds: seeds.mean(skipna=False))
    )
    ours, theirs = rows["certified_advantage"], rows["fare_certified_advantage"]
    evidence = ["Each is set against channel's nearest release with as strong a certificate."]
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
    loose = runs["theorem_3_1_beaten"].eq(True).sum()
    exact = runs["theorem_3_1_exact_beaten"].eq(True).sum()
    evidence = (
        "It needs the true H(A|Z), and gets the own adversary's cross-entropy, which is larger. "
        f"The fresh attack erred less than it allows in {loose} of {len(runs)} runs, and less than "
        f"its exact form allows in {exact}."
    )
    claim = "The paper's guarantee (Theorem 3.1), as the paper computes it, is only an estimate."
    yield Finding(claim, [evidence] if len(runs) else [])

"""What the results say, in plain words. Every claim is conditional on the numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from attrveil.report.focal.claims import verdicts, worse_than_none
from attrveil.report.focal.study import FOCAL, Study
from attrveil.report.reproduction import MEASURES, Comparison
from attrveil.report.results import ADVERSARIAL, PRIVATE, Results
from attrveil.report.tables import ceiling, number


class Finding(NamedTuple):
    claim: str
    evidence: list[str]


def findings(results: Results, comparisons: list[Comparison]) -> list[Finding]:
    found: list[Finding] = []
    if (first := results.part(focal=False)).records:
        found += [*_fresh_attack(first), *_reproduction(first, comparisons), *_certified(first)]
        found += [*_against_fare(first), *_theorem(first)]
    for name in results.part(focal=True).datasets:
        found += _focal(Study(results, name))
    return [finding for finding in (*found, *_trouble(results)) if finding.evidence]


def _focal(study: Study) -> Iterator[Finding]:
    title, tested = study.results.title(study.name), verdicts(study)
    evidence = [
        f"Releasing the {row['release']} of z_tar, focal entropy has task accuracy "
        f"{row['task_accuracy']:.1%}. The paper's normal probe reads the hidden class for "
        f"{row['own_adversary_accuracy']:.1%} of test rows and the fresh attack for "
        f"{row['attack_accuracy']:.1%}, where the prediction alone gives "
        f"{row['task_only_accuracy']:.1%}."
        for row in study.rows(*study.main(FOCAL))
        if pd.notna(row["attack_accuracy"])
    ]
    constant = study.results.datasets[study.name]["constant_accuracy"]
    evidence += [f"A constant guess has task accuracy {constant:.1%}.", *worse_than_none(study)]
    evidence += [f"Did not hold: “{v.claim}”. {v.evidence}" for v in tested if not v.held]
    held = sum(verdict.held for verdict in tested)
    claim = f"{title}: {held} of {len(tested)} tests of the focal paper's claims held."
    yield Finding(claim, evidence if tested else [])

    channel = study.means[study.means["method"] == "channel"].dropna(subset="task_accuracy")
    evidence = [
        f"Task accuracy {row['task_accuracy']:.1%}, while with 95% confidence no attacker who sees "
        f"one release alone has an accuracy above {ceiling(row['certified_accuracy'])}. The "
        f"task-only floor is {row['task_only_accuracy']:.3f}. A low accuracy does not make the "
        "attacker blind: its advantage in telling the most exposed class from the rest is "
        f"{number(row['attack_advantage'], 2)}."
        for _, row in channel.head(1).iterrows()
    ]
    yield Finding(f"{title}: channel's release is certified.", evidence)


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
    what = "adversarially trained" if len(adversarial) else "continuous"
    if leaks:
        claim = (
            f"{leaks} of {len(shown)} {what} releases do not hide the attribute. Anyone with the "
            "release and some labelled examples reads it better than the prediction alone allows."
        )
    else:
        claim = f"No attack beat the floors' accuracy on {what} releases. That proves no safety."
    yield Finding(claim, evidence)


def _reproduction(results: Results, comparisons: list[Comparison]) -> Iterator[Finding]:
    cells = [(c, name) for c in comparisons if c.comparable for name in MEASURES]
    if not cells:
        reason = "No run has both a published figure and the paper's data, network and schedule."
        yield Finding("Nothing here counts as a reproduction of a published accuracy.", [reason])
        return
    misses = [(c, name) for c, name in cells if c.verdict(name) == "no"]
    tolerance = results.study["tolerance"]
    evidence = [
        f"That means within {tolerance['task_accuracy']:g} in task accuracy, and within "
        f"{tolerance['own_adversary_accuracy']:g} in the accuracy of the one-layer adversary that "
        f"trains beside the encoder, as a mean of {results.study['seeds']} seeds."
    ]
    for method in dict.fromkeys(c.ours["method"] for c, _ in misses):
        listed = "; ".join(
            f"{c.ours['label']} on {c.ours['sensitive']}, {MEASURES[name].lower()} "
            f"{c.signed(name, 3)}"
            for c, name in misses
            if c.ours["method"] == method
        )
        evidence.append(f"Missed: {listed}.")
    claim = f"{len(cells) - len(misses)} of {len(cells)} comparisons with Table 6 reproduce it."
    yield Finding(claim, evidence)


def _certified(results: Results) -> Iterator[Finding]:
    budget, evidence = results.study["headline_budget"], []
    for name, means in results.experiments():
        # Named beforehand: picking the best certificate afterwards would flatter it.
        chosen = means[(means["method"] == "channel") & (means["release"] == f"budget={budget:g}")]
        for _, run in chosen.dropna(subset="task_accuracy").head(1).iterrows():
            counts = pd.DataFrame(results.datasets[name]["counts"]).sum()
            beside = f"a constant guess has {counts.max() / counts.sum():.1%}"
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
    loose, exact = (
        runs[f"{n}_beaten"].eq(True).sum() for n in ("theorem_3_1", "theorem_3_1_exact")
    )
    evidence = (
        "It needs the true H(A|Z), and gets the own adversary's cross-entropy, which is larger. "
        f"The fresh attack erred less than it allows in {loose} of {len(runs)} runs, and less than "
        f"its exact form allows in {exact}."
    )
    claim = "The paper's guarantee (Theorem 3.1), as the paper computes it, is only an estimate."
    yield Finding(claim, [evidence] if len(runs) else [])


def _trouble(results: Results) -> Iterator[Finding]:
    troubled = results.means[results.means["trouble"] != ""]
    evidence = [
        f"{results.title(name)}: "
        + "; ".join(f"{r['label']}, {r['release']} ({r['trouble']})" for _, r in runs.iterrows())
        + "."
        for name, runs in troubled.groupby("experiment", sort=False)
    ]
    claim = (
        "Some runs diverged, collapsed to a constant or failed. Those that have figures count in "
        "every mean."
    )
    yield Finding(claim, evidence)

"""The claims of the trade-offs paper's section 4.2, each put to a stated test on our runs."""

from collections.abc import Iterator

import pandas as pd
from scipy import stats

from attrveil.papers.tradeoffs.methods import ADVERSARIAL, PRIVATE
from attrveil.report.comparison import Comparison
from attrveil.report.results import listed, method_name, plain_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.verdicts import (
    NEAR,
    Answer,
    Verdict,
    all_of,
    any_of,
    beats,
    denied,
    exceeds,
    gap,
    leaks_more,
    over_seeds,
    point,
    signed,
)

ATTACKERS = {"own_adversary_accuracy": "its own adversary", "attack_accuracy": "a fresh attack"}
EFFECTIVE = ("ldp", "plda", *ADVERSARIAL)
LEAST_EFFECTIVE = (USUAL_BASELINE, "pca")
STEADY = "GRL suffers least from a large λ"
LEARNT = (*LEAST_EFFECTIVE, "ppls", "plda", *ADVERSARIAL)


def verdicts(comparison: Comparison) -> list[Verdict]:
    checks = (_guarantee, _effective, _against_noise, _large_weights)
    return [verdict for check in checks for verdict in check(comparison)]


def _tuned(comparison: Comparison, methods: tuple[str, ...]) -> list[pd.Series]:
    return [comparison.chosen[name] for name in methods if name in comparison.chosen]


def _guarantee(comparison: Comparison) -> Iterator[Verdict]:
    by_seed = comparison.results.by_seed
    runs = [row for name in LEARNT for _, row in comparison.candidates(name).iterrows()]
    runs = [row for row in runs if pd.notna(row["theorem_3_1"])]
    if all(row["method"] == USUAL_BASELINE for row in runs):  # the claim is about protections
        return
    tested = listed(method_name(row["method"]) for row in runs)
    for measure, attacker in ATTACKERS.items():
        shortfalls = [
            over_seeds(by_seed(row, "theorem_3_1") - (1 - by_seed(row, measure))) for row in runs
        ]
        worst, row = max(zip(shortfalls, runs, strict=True), key=lambda pair: pair[0].value)
        yield Verdict(
            f"On its methods, its estimated bound holds for {attacker}",
            f"On {tested}, {attacker} errs as much as Theorem 3.1's estimate",
            denied(any_of(map(exceeds, shortfalls))),
            f"The estimate less the error is largest for {plain_name(row)}: {signed(worst)}.",
        )


def _effective(comparison: Comparison) -> Iterator[Verdict]:
    rivals = _tuned(comparison, LEAST_EFFECTIVE)
    for row in _tuned(comparison, EFFECTIVE) if rivals else ():
        for measure, attacker in ATTACKERS.items():
            names = " and ".join(method_name(rival["method"]) for rival in rivals)
            differences = (
                f"{plain_name(rival)}: {rival[measure]:.3f}, which differs by "
                f"{signed(gap(comparison.results, rival, row, measure))}."
                for rival in rivals
            )
            yield Verdict(
                f"Its methods leak less to {attacker}",
                f"{method_name(row['method'])} hides more than {names}, from {attacker}",
                all_of(leaks_more(comparison.results, rival, row, measure) for rival in rivals),
                " ".join([f"{plain_name(row)}: {row[measure]:.3f}.", *differences]),
            )


def _against_noise(comparison: Comparison) -> Iterator[Verdict]:
    learnt = _tuned(comparison, ("plda", *ADVERSARIAL))
    for rival in _tuned(comparison, PRIVATE) if learnt else ():
        least = min(learnt, key=lambda row: row["attack_accuracy"])
        held = any_of(beats(comparison.results, row, rival) for row in learnt)
        evidence = f"{point(rival)}. The learnt one that leaks least is {point(least)}."
        if not comparison.is_of_use(rival["task_accuracy"]):
            held = None
            evidence += " The rival hardly beats a constant guess, so it tests nothing."
        yield Verdict(
            "Learning beats adding noise",
            f"A learnt representation has a better trade-off than {method_name(rival['method'])}",
            held,
            evidence,
        )


def _large_weights(comparison: Comparison) -> Iterator[Verdict]:
    grl = _at_largest_weight(comparison, "grl")
    for name in ("alt-up", "max-ent") if grl else ():
        for row in _at_largest_weight(comparison, name):
            if row["lambda"] != grl[0]["lambda"] or row["lambda"] <= 1:
                continue
            loss = gap(comparison.results, grl[0], row, "task_accuracy")
            yield Verdict(
                STEADY,
                f"{plain_name(row)} loses accuracy that GRL keeps",
                exceeds(loss, NEAR),
                f"GRL's task accuracy less its own is {signed(loss)}.",
            )
            if name == "max-ent" and min(row["seeds"], grl[0]["seeds"]) > 1:
                yield Verdict(
                    STEADY,
                    f"{plain_name(row)} is less stable than GRL",
                    _varies_more(row, grl[0]),
                    f"Task accuracy's standard deviation is {row['task_accuracy_sd']:.4f}, and "
                    f"GRL's {grl[0]['task_accuracy_sd']:.4f}.",
                )


def _at_largest_weight(comparison: Comparison, method: str) -> list[pd.Series]:
    runs = comparison.candidates(method).dropna(subset="task_accuracy")
    return [row for _, row in runs[runs["lambda"] == runs["lambda"].max()].iterrows()]


def _varies_more(row: pd.Series, rival: pd.Series) -> Answer:
    """By the F test, at 2.5% on each side."""
    low, high = stats.f.interval(0.95, row["seeds"] - 1, rival["seeds"] - 1)
    own, other = row["task_accuracy_sd"] ** 2, rival["task_accuracy_sd"] ** 2
    return True if own > high * other else False if own < low * other else None

"""The trade-offs paper's figures and the claims of its section 4.2, each put to a stated test."""

from collections.abc import Iterator
from itertools import product

import pandas as pd
from scipy import stats

from attrveil.papers.published import Published
from attrveil.papers.tradeoffs.paper import ADVERSARIAL, PRIVATE
from attrveil.papers.tradeoffs.replicas import Agreement, Replica
from attrveil.papers.tradeoffs.reproduction import counted
from attrveil.report import significance as test
from attrveil.report.comparison import Comparison
from attrveil.report.results import Results
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.wording import Answer, Verdict, Wording

WORDS = Wording("papers/tradeoffs/templates/claims.jinja")
ATTACKERS = ("own_adversary_accuracy", "attack_accuracy")
EFFECTIVE = ("ldp", "plda", *ADVERSARIAL)
LEAST_EFFECTIVE = (USUAL_BASELINE, "pca")
LEARNT = (*LEAST_EFFECTIVE, "ppls", "plda", *ADVERSARIAL)


def count_verdicts(results: Results, published: Published) -> list[Verdict]:
    experiments = results.study["experiments"]
    whole = results.of([name for name in results.datasets if not experiments[name]["max_rows"]])
    equal = {p.number: data["counts"] == p.counts for p, data in counted(whole, published)}
    return [WORDS.verdict("counts", held, number) for number, held in equal.items()]


def replica_verdicts(replicas: list[Replica], explanations: list[str]) -> list[Verdict]:
    held = {Agreement.AGREES: True, Agreement.MISSES: False}
    return [
        WORDS.verdict("replica", held.get(one.agreement), one.ours)._replace(explanation=words)
        for one, words in zip(replicas, explanations, strict=True)
        if one.comparable
    ]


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
    for measure in ATTACKERS:
        shortfalls = [
            test.over_seeds(by_seed(row, "theorem_3_1") - 1 + by_seed(row, measure)) for row in runs
        ]
        worst, row = max(zip(shortfalls, runs, strict=True), key=lambda pair: pair[0].value)
        held = test.denied(test.any_of(map(test.exceeds, shortfalls)))
        yield WORDS.verdict("guarantee", held, measure, runs, row, test.signed(worst))


def _effective(comparison: Comparison) -> Iterator[Verdict]:
    results, rivals = comparison.results, _tuned(comparison, LEAST_EFFECTIVE)
    for row, measure in product(_tuned(comparison, EFFECTIVE), ATTACKERS) if rivals else ():
        held = test.all_of(test.leaks_more(results, rival, row, measure) for rival in rivals)
        gaps = [test.signed(test.gap(results, rival, row, measure)) for rival in rivals]
        yield WORDS.verdict("effective", held, measure, row, rivals, gaps)


def _against_noise(comparison: Comparison) -> Iterator[Verdict]:
    learnt = _tuned(comparison, ("plda", *ADVERSARIAL))
    for rival in _tuned(comparison, PRIVATE) if learnt else ():
        least = min(learnt, key=lambda row: row["attack_accuracy"])
        held = test.any_of(test.beats(comparison.results, row, rival) for row in learnt)
        is_of_use = comparison.is_of_use(rival["task_accuracy"])
        yield WORDS.verdict("against_noise", held if is_of_use else None, rival, least, is_of_use)


def _large_weights(comparison: Comparison) -> Iterator[Verdict]:
    rows = [row for name in ("alt-up", "max-ent") for row in _at_largest_weight(comparison, name)]
    for grl, row in product(_at_largest_weight(comparison, "grl")[:1], rows):
        if row["lambda"] == grl["lambda"] > 1:
            loss = test.gap(comparison.results, grl, row, "task_accuracy")
            held = test.exceeds(loss, test.NEAR)
            yield WORDS.verdict("loses_accuracy", held, row, test.signed(loss))
            if row["method"] == "max-ent" and min(row["seeds"], grl["seeds"]) > 1:
                yield WORDS.verdict("less_stable", _varies_more(row, grl), row, grl)


def _at_largest_weight(comparison: Comparison, method: str) -> list[pd.Series]:
    runs = comparison.candidates(method).dropna(subset="task_accuracy").query("~repeat")
    return [row for _, row in runs[runs["lambda"] == runs["lambda"].max()].iterrows()]


def _varies_more(row: pd.Series, rival: pd.Series) -> Answer:
    """By the F test, at 2.5% on each side."""
    low, high = stats.f.interval(0.95, row["seeds"] - 1, rival["seeds"] - 1)
    own, other = row["task_accuracy_sd"] ** 2, rival["task_accuracy_sd"] ** 2
    return True if own > high * other else False if own < low * other else None

"""Judging a claim by the seeds. An answer is True, False, or None if they cannot tell."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from scipy import stats

from attrveil.core.assessment import Estimate
from attrveil.core.formatting import BLANK
from attrveil.report.results import Results, plain_name
from attrveil.report.text_table import TextTable

Answer = bool | None
NEAR = 0.02  # accuracies this close count as comparable
WORDS = {True: "held", False: "did not hold", None: "inconclusive"}


class Verdict(NamedTuple):
    topic: str  # a few words, shared by the claims that a summary counts together
    claim: str
    held: Answer
    evidence: str


def over_seeds(differences: pd.Series) -> Estimate:
    """The mean, with Student's 95% interval. That of one seed is unbounded."""
    values = differences.dropna()
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, -math.inf, math.inf)
    half = float(stats.t.ppf(0.975, len(values) - 1) * values.sem())
    return Estimate(mean, mean - half, mean + half)


def exceeds(difference: Estimate, margin: float = 0) -> Answer:
    if difference.low > margin:
        return True
    return False if difference.high <= margin else None


def denied(answer: Answer) -> Answer:
    return None if answer is None else not answer


def all_of(answers: Iterable[Answer]) -> Answer:
    given = set(answers)
    return False if False in given else None if None in given else True


def any_of(answers: Iterable[Answer]) -> Answer:
    return denied(all_of(map(denied, answers)))


def leak_margin(leak: float) -> float:
    """The least gap that counts. Among many classes, a small gap is a large factor."""
    return min(NEAR, leak / 5)


def gap(results: Results, row: pd.Series, rival: pd.Series, measure: str) -> Estimate:
    """`row`'s measure less `rival`'s, paired by seed. Both are rows of `Results.means`."""
    return over_seeds(results.by_seed(row, measure) - results.by_seed(rival, measure))


def leaks_more(
    results: Results, row: pd.Series, rival: pd.Series, measure: str = "attack_accuracy"
) -> Answer:
    return exceeds(gap(results, row, rival, measure), leak_margin(rival[measure]))


def beats(results: Results, row: pd.Series, rival: pd.Series) -> Answer:
    """Whether `row` is clearly better in task or in leak, and at least comparable in the other."""

    def is_ahead(one: pd.Series, other: pd.Series) -> Answer:
        more_accurate = exceeds(gap(results, one, other, "task_accuracy"), NEAR)
        return any_of([more_accurate, leaks_more(results, other, one)])

    return all_of([is_ahead(row, rival), denied(is_ahead(rival, row))])


def point(row: pd.Series) -> str:
    return (
        f"{plain_name(row)}: task {row['task_accuracy']:.3f} at leakage "
        f"{row['attack_accuracy']:.3f}"
    )


def signed(difference: Estimate) -> str:
    if math.isnan(difference.value):
        return BLANK
    value, low, high = (f"{number:+z.3f}" for number in difference)
    return value if math.isinf(difference.low) else f"{value} [{low}, {high}]"


def task_and_leak_gaps(results: Results, row: pd.Series, rival: pd.Series) -> list[str]:
    """Both differences from `rival`, written with their intervals."""
    return [signed(gap(results, row, rival, name)) for name in ("task_accuracy", "attack_accuracy")]


def claims_table(verdicts: list[Verdict]) -> TextTable:
    caption = (
        f"The paper's claims at this scale. A gap in accuracy counts from {NEAR}, or from a fifth "
        "of a leak if that is less. A verdict needs the whole 95% interval of the paired seeds on "
        "one side of that, so one seed can only show a leak. Any brackets hold that interval. "
        "Leakage is the fresh attack's accuracy. Evidence that is “for one seed” has a simpler "
        "test."
    )
    rows = [[v.claim, WORDS[v.held], v.evidence] for v in verdicts]
    return TextTable(caption, ["Claim", "Verdict", "Evidence"], rows, labels=3)


def tallies(verdicts: Iterable[Verdict]) -> dict[str, str]:
    """By topic: its verdict, or how many of its tests got each."""
    counts: dict[str, Counter[Answer]] = defaultdict(Counter)
    for verdict in verdicts:
        counts[verdict.topic][verdict.held] += 1

    def worded(count: Counter[Answer]) -> str:
        if count.total() == 1:
            return WORDS[next(iter(count))]
        return ", ".join(f"{count[held]} {word}" for held, word in WORDS.items() if count[held])

    return {topic: worded(count) for topic, count in counts.items()}


def tally_table(verdicts: Iterable[Verdict]) -> TextTable:
    caption = "A claim is tested for each method and hidden attribute that it covers."
    return TextTable(
        caption, ["Claim", "Verdicts"], list(map(list, tallies(verdicts).items())), labels=2
    )

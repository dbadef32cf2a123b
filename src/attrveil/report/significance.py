"""Judging a claim by the seeds. An answer is True, False, or None if they cannot tell."""

import math
from collections.abc import Iterable

import pandas as pd
from scipy.special import stdtrit

from attrveil.core.assessment import Estimate
from attrveil.core.formatting import BLANK
from attrveil.report.results import Results
from attrveil.report.wording import Answer

NEAR = 0.02  # accuracies this close count as comparable


def over_seeds(differences: pd.Series) -> Estimate:
    """The mean, with Student's 95% interval. That of one seed is unbounded."""
    values = differences.dropna()
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, -math.inf, math.inf)
    half = float(stdtrit(len(values) - 1, 0.975) * values.sem())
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


def signed(difference: Estimate) -> str:
    if math.isnan(difference.value):
        return BLANK
    value, low, high = (f"{number:+z.3f}" for number in difference)
    return value if math.isinf(difference.low) else f"{value} [{low}, {high}]"


def task_and_leak_gaps(results: Results, row: pd.Series, rival: pd.Series) -> list[str]:
    """Both differences from `rival`, written with their intervals."""
    return [signed(gap(results, row, rival, name)) for name in ("task_accuracy", "attack_accuracy")]

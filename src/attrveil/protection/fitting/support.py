"""Whether a cohort has rows enough for the budget that is asked of it."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from attrveil.certificates.bounds import DELTA, slack
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.given import title_of
from attrveil.inputs.labels import MAX_CLASSES, Combinations, RowClasses
from attrveil.notices import RefusalError, TooFewRowsError, notice
from attrveil.options import ProtectOptions

# The allowance for chance, as a multiple of the budget. Beyond the first, most codes would have to
# be replaced, whatever the fit. A remedy aims for the second, or else for just under the first.
REFUSED, COMFORTABLE = 2, 0.8

Rule = tuple[str, str]  # an option, and its value


def check_support(cohort: Cohort, options: ProtectOptions) -> None:
    """Refuse a budget that the rows cannot support, and note one that they barely do."""
    classes, is_given = Combinations.of(list(cohort.attributes.values())).names, bool(cohort.given)
    if (groups := len(classes) * (_strata(cohort).max() + 1)) > MAX_CLASSES:
        raise RefusalError("many_combinations", found=groups, most=MAX_CLASSES, given=is_given)
    if not (budget := options.budget):
        return
    counts = {name: _certifying_counts(cohort, one) for name, one in cohort.attributes.items()}
    for name in sorted(counts, key=lambda name: -_slacks(counts[name]).max()):
        slacks = _slacks(counts[name])
        if slacks.max() < budget:
            return
        stratum = int(slacks.max(axis=1).argmax())
        figures = _shortfall(cohort, name, counts[name][stratum], stratum, budget)
        # Which classes to merge for a combination is for the user to say.
        figures["remedies"] = None if cohort.roles.combined else _remedies(cohort, counts, budget)
        if slacks.max() > REFUSED * budget:
            raise TooFewRowsError("too_few_to_certify", name, **figures)
        cohort.notices.append(notice("barely_supported", name, **figures))


def _strata(cohort: Cohort) -> np.ndarray:
    """Each row's given value. The rows of each value need a certificate of their own."""
    return cohort.given.of_row if cohort.given else np.zeros(len(cohort.table), int)


def _certifying_counts(cohort: Cohort, classes: RowClasses) -> np.ndarray:
    """The certifying rows of each given value and class."""
    strata, rows = _strata(cohort), cohort.splits[2]
    counts = np.zeros((strata.max() + 1, len(classes.names)), int)
    np.add.at(counts, (strata[rows], classes.of_row[rows]), 1)
    return counts


def _slacks(counts: np.ndarray) -> np.ndarray:
    return slack(counts, counts.sum(axis=-1, keepdims=True), DELTA)


def _shortfall(
    cohort: Cohort, name: str, counts: np.ndarray, stratum: int, budget: float
) -> dict[str, Any]:
    """The rare classes, and what number of rows or what budget would do."""
    classes, slacks = cohort.attributes[name], _slacks(counts)
    sizes = np.bincount(classes.of_row[_strata(cohort) == stratum], minlength=len(counts))
    rare = [index for index in np.argsort(sizes) if slacks[index] >= budget][: len(sizes) - 1]
    nonzero = np.maximum(counts, 0.5)  # a class without certifying rows still needs an estimate
    return {
        "budget": budget,
        "among": title_of(cohort.given.names[stratum]) if cohort.given else None,
        "rare": [(classes.names[index], sizes[index]) for index in rare[:8]],
        "needed": _round_up((_slacks(nonzero).max() / budget) ** 2 * len(classes.of_row)),
        "supported": math.ceil(slacks.max() * 100) / 100,
    }


def _remedies(cohort: Cohort, counts: dict[str, np.ndarray], budget: float) -> list[list[Rule]]:
    """Options that would do, whether they are added to the user's own or replace them."""
    present = [
        _options(one.name, list(cohort.attributes[one.name].pooled.values()), one.left_out)
        for one in cohort.roles.sensitive
    ]
    ways = (
        [_rules(cohort, n, own, budget, pool) for n, own in counts.items()]
        for pool in (True, False)
    )
    return [
        [rule for own in way for rule in own or ()]
        for way in ways
        if None not in way and way != present
    ]


def _rules(
    cohort: Cohort, name: str, counts: np.ndarray, budget: float, pool: bool
) -> list[Rule] | None:
    """All of one attribute's options, with its rarest classes pooled or left out.

    None if that cannot give it rows enough.
    """
    classes = cohort.attributes[name]
    [label] = [label for label in cohort.roles.sensitive if label.name == name]
    order = np.argsort(counts.min(axis=0), kind="stable")

    def slack_without(rarest: int) -> float:
        rare, rest = counts[:, order[:rarest]], counts[:, order[rarest:]]
        if rarest and pool:
            rest = np.column_stack([rest, rare.sum(axis=1)])
        return float(_slacks(rest).max()) if rest.shape[1] > 1 else math.inf

    aims = (COMFORTABLE * budget, 0.95 * REFUSED * budget)
    enough = (n for aim in aims for n in range(len(order)) if slack_without(n) < aim)
    rarest = 0 if slack_without(0) < budget else next(enough, None)
    if rarest is None:
        return None
    rare = [classes.names[index] for index in order[:rarest]]
    members = [member for one in rare for member in classes.pooled.get(one, [one])]
    pools = [members for title, members in classes.pooled.items() if title not in rare]
    if pool:
        return _options(name, [*pools, members], label.left_out)
    return _options(name, pools, [*label.left_out, *members])


def _options(name: str, pools: Sequence[Sequence[str]], left_out: Sequence[str]) -> list[Rule]:
    def rule(option: str, classes: Sequence[str]) -> Rule:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(classes)
        return option, f"{name}={line.getvalue()}"

    rules = [rule("pool", pool) for pool in pools if len(pool) > 1]
    return [*rules, rule("leave_out", left_out)] if left_out else rules


def _round_up(count: float) -> int:
    """Round up to two significant digits."""
    unit = 10 ** max(0, int(math.log10(count)) - 1)
    return math.ceil(count / unit) * unit

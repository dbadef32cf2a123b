"""What a user asks of a protection, and whether the rows can support it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attrveil.errors import InputError, TooFewRowsError, unknown
from attrveil.evaluation.certificates import DELTA, slack
from attrveil.inputs.cohort import Cohort
from attrveil.methods.channel import Channel
from attrveil.methods.shared.base import Method
from attrveil.methods.shared.budgeted import Budgeted, release_name
from attrveil.methods.shared.registry import find_method, method_names
from attrveil.settings import located

USUAL_BUDGETS = 0.05, 0.1, 0.2


@dataclass(frozen=True)
class Request:
    method: str = "channel"
    max_advantage: float | None = None
    codes: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A saved folder cannot name code to run, so it could not open a method of the user's own.
        if self.method not in method_names():
            raise unknown("method", self.method, method_names())
        if self.max_advantage is not None and not 0 < self.max_advantage <= 1:
            raise InputError(
                "the largest advantage must be above 0 and at most 1, such as 0.05, not "
                f"{self.max_advantage}"
            )
        if self.codes is not None and not 2 <= self.codes <= 256:
            raise InputError(f"the number of codes must be from 2 to 256, not {self.codes}")
        if taken := {"max_advantage", "max_accuracy", "codes"} & set(self.settings):
            raise InputError(f"{taken.pop()} cannot be given as a setting of the method")
        if self.build(2).keeps_rows:
            raise InputError(
                f"{self.method} stores training rows in its encoder, so it cannot protect"
            )

    @property
    def budget(self) -> float | None:
        """A method that makes vectors has none, unless one is asked for."""
        budgeted = issubclass(find_method(self.method), Budgeted)
        return self.max_advantage or (USUAL_BUDGETS[0] if budgeted else None)

    @property
    def budgets(self) -> list[float]:
        return sorted({self.budget, *USUAL_BUDGETS}) if self.budget else []

    def columns(self) -> dict[str, Any]:
        """What names it in audit.json."""
        unbudgeted = "quantised" if self.codes else "plain"
        return {
            "method": self.method,
            "setting": " ".join(f"{name}={value}" for name, value in self.settings.items()),
            "lambda": self.settings.get("lambda"),
            "release": release_name(self.budget) if self.budget else unbudgeted,
        }

    def build(self, targets: int, vectors: bool = False) -> Method:
        kind = find_method(self.method)
        own: dict[str, Any] = {"max_advantage": self.budgets} if issubclass(kind, Budgeted) else {}
        if issubclass(kind, Channel):
            own |= {
                "codes": self.codes or max(4, 2 * targets),
                "scorer": "network" if vectors else "trees",
            }
        elif own and self.codes:
            own["max_leaves"] = self.codes
        with located(self.method):
            return kind.model_validate(own | self.settings)


def check_support(cohort: Cohort, budget: float | None) -> None:
    """Refuse a budget for which most codes would have to be replaced, whatever the fit."""
    if not budget:
        return
    for name, classes in cohort.attributes.items():
        counts = np.bincount(classes.of_row[cohort.splits[2]], minlength=len(classes.names))
        allowance = slack(counts.astype(float), DELTA)
        if allowance.max() < budget:
            continue
        sizes = np.bincount(classes.of_row)
        rare = [i for i in np.argsort(sizes) if allowance[i] >= budget][: len(sizes) - 1]
        listed = ", ".join(f"'{classes.names[i]}' ({sizes[i]:,} rows)" for i in rare[:8])
        growth = (slack(np.maximum(counts, 0.5), DELTA).max() / budget) ** 2
        advice = (
            f"About {_round_up(growth * len(classes.of_row)):,} rows like these would be enough, "
            "and four times as many would leave room to spare."
        )
        if allowance.max() < 1:
            advice += f" These support a budget of {math.ceil(allowance.max() * 100) / 100:g}."
        if len(sizes) > 2:
            first, second = (classes.names[i] for i in np.argsort(sizes)[:2])
            advice += f" Or use --pool '{name}={first},{second}' or --leave-out '{name}={first}'."
        if allowance.max() > 2 * budget:
            raise TooFewRowsError(
                f"too few rows to certify '{name}' at {budget:g}. Too rare: {listed}. {advice}"
            )
        cohort.notes.append(
            f"The rows barely support {budget:g} for '{name}', which costs accuracy. Rare: "
            f"{listed}. {advice}"
        )


def _round_up(count: float) -> int:
    unit = 10 ** max(0, int(math.log10(count)) - 1)
    return math.ceil(count / unit) * unit

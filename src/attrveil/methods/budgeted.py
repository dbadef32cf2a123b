"""The base of the methods that give one release of codes for each budget."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from attrveil.certificates.bounds import DELTA, slack
from attrveil.core.attribute import MOST_JUDGED_CLASSES
from attrveil.core.target import Target
from attrveil.methods.base import Method, Task

DEFAULT_BUDGET = 0.05
Budgets = Annotated[
    tuple[Annotated[float, Field(gt=0, le=1)], ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]


class Budgeted(Method):
    uses_gpu = False
    takes_multilabel = False
    max_classes = MOST_JUDGED_CLASSES
    holds_all_rows = True

    max_advantage: Budgets = Field(
        (DEFAULT_BUDGET,), description="One or more; one fit serves them all"
    )

    @property
    def budgets(self) -> tuple[float, ...]:
        return self.max_advantage

    @model_validator(mode="after")
    def _must_have_a_budget(self) -> Self:
        if not self.budgets:
            raise ValueError("max_advantage needs at least one budget")
        return self

    @classmethod
    def budget_for(cls, max_advantage: float | None) -> float | None:
        return max_advantage or DEFAULT_BUDGET

    @classmethod
    def settings_to_protect(
        cls, budgets: list[float], codes: int | None, target: Target
    ) -> dict[str, Any]:
        return {"max_advantage": budgets}


def release_name(budget: float) -> str:
    return f"budget={budget:g}"


def expected_slack(task: Task, membership: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """What the certificate will add for each group, if the test rows are like the training rows."""
    rows = np.bincount(task.train.a, minlength=task.classes) / len(task.train) * task.test_rows
    return slack(rows @ membership, rows @ peers, DELTA)

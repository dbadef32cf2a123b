"""Methods that give one finite release for each budget on the advantage."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from attrveil.evaluation.certificates import DELTA, slack
from attrveil.methods.shared.base import Method, Task

Budgets = Annotated[
    tuple[Annotated[float, Field(gt=0, le=1)], ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]


class Budgeted(Method):
    uses_gpu = False
    takes_multilabel = False
    max_classes = 100
    holds_all_rows = True

    max_advantage: Budgets = Field((0.05,), description="One or more; one fit serves them all")

    @model_validator(mode="after")
    def _must_have_a_budget(self) -> Self:
        if not self.max_advantage and not getattr(self, "max_accuracy", None):
            raise ValueError("max_advantage needs at least one budget")
        return self


def release_name(budget: float) -> str:
    return f"budget={budget:g}"


def expected_slack(task: Task, members: np.ndarray | None = None) -> np.ndarray:
    """What certification will add for each class or group, if the test rows are like the rest."""
    shares = np.bincount(task.train.a, minlength=task.classes) / len(task.train.a)
    if members is None:
        return slack(shares * task.test_rows, DELTA)
    return slack(shares @ members * task.test_rows, DELTA, task.test_rows)

"""Methods that give one finite release for each budget on the advantage."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from attrveil.evaluation.certificates import DELTA, slack
from attrveil.methods.shared.base import Method, Task


class Budgeted(Method):
    uses_gpu = False
    takes_multilabel = False
    max_classes = 100
    holds_all_rows = True

    max_advantage: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (0.05,), min_length=1, description="One or more budgets; one fit serves them all"
    )

    @field_validator("max_advantage", mode="before")
    @classmethod
    def _accept_one_number(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]


def release_name(budget: float) -> str:
    return f"budget={budget:g}"


def expected_slack(task: Task) -> np.ndarray:
    """What certification will add for each class, if the test rows are like the training rows."""
    shares = np.bincount(task.train.a, minlength=task.classes) / len(task.train.a)
    return slack(shares * task.test_rows, DELTA)

"""`match`: stand-ins for whole rows, drawn so that they say exactly nothing of the attribute."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from attrveil.encoders.encoder import Encoder
from attrveil.methods.base import Method, Task

FEWEST_PEOPLE = 10


class Match(Method):
    uses_gpu = False
    takes_multilabel = False
    takes_given = True
    takes_number = True
    needs_target = False
    holds_all_rows = True

    group: int = Field(
        FEWEST_PEOPLE, ge=FEWEST_PEOPLE, description="The fewest people behind one prototype"
    )
    target_weight: float = Field(
        1, ge=0, le=100, description="What the target's score counts, if all features count 1"
    )
    averaged: bool | None = Field(
        None, description="Prototypes are means, not values that occur; by default for no table"
    )
    given: Literal["prediction"] | None = Field(
        None, description="Match within each predicted class, and so leak just what that does"
    )

    @classmethod
    def options_refused(cls) -> list[str]:
        return [*super().options_refused(), "codes", "keep", "pool", "leave_out"]

    @classmethod
    def budget_for(cls, max_advantage: float | None) -> None:
        """Its advantage is 0, which meets any budget."""

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        # scikit-learn takes seconds to import. Checking a setting should not wait.
        from attrveil.methods.match.fitting import fit_match

        return [fit_match(task, seed, **dict(self)) for seed in seeds]

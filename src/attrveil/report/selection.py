"""Choosing each method's setting and release. Only validation rows have a say."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from attrveil.core.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

BY = ["validation_task_accuracy", "validation_attack_accuracy", "validation_floor_accuracy"]
USUAL_BASELINE = "norm-train"


class Selection(Settings):
    rule: Literal["accuracy-under-leak", "first"] = Field(
        "accuracy-under-leak", description="How each method's setting is chosen"
    )
    epoch: Literal["accuracy", "accuracy-under-leak"] = Field(
        "accuracy", description="How the kept epoch of each neural protection is chosen"
    )
    max_leak: float = Field(
        0.02, ge=0, le=1, description="How far the attack's accuracy may exceed the floor"
    )
    baseline: str | None = Field(
        None, description="The method that the others are set against; by default `norm-train`"
    )

    def choose(self, candidates: pd.DataFrame) -> pd.Series | None:
        """One row of `Results.means`; or None, if no candidate has figures."""
        usable = candidates.dropna(subset="attack_accuracy")
        if usable.empty:
            return None
        judged = usable.dropna(subset=BY)
        if self.rule == "first" or judged.empty:
            return usable.iloc[0]
        # Otherwise a setting could win by its one seed that did not fail.
        whole = judged[judged["seeds"] == judged["seeds"].max()]
        within = whole[validation_leak(whole) <= self.max_leak]
        if within.empty:
            return whole.loc[validation_leak(whole).idxmin()]
        return within.loc[within["validation_task_accuracy"].idxmax()]

    @property
    def epoch_limit(self) -> float | None:
        return self.max_leak if self.epoch == "accuracy-under-leak" else None


def validation_leak(means: pd.DataFrame | pd.Series) -> pd.Series:
    """How much better the attack does than guessing from the target."""
    return means["validation_attack_accuracy"] - means["validation_floor_accuracy"]

"""What a paper, or a command, adds to the assessment that every release gets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from attrveil.core.arrays import Form
from attrveil.core.assessment import Assessment
from attrveil.core.dataset import ALL_ROWS, Dataset, RowLimits
from attrveil.encoders.release import Guess
from attrveil.evaluation.attackers import Attacker
from attrveil.evaluation.own_attackers import own_attacker

Redraw = Callable[[], np.ndarray]  # gives a new release of the training rows at each call


@dataclass(frozen=True)
class Evidence:
    """What one release gave on a dataset, for one attribute."""

    released: Dataset  # with the released rows as its features
    form: Form
    scores: Dataset  # with the target's scores as its features
    own_adversary: Guess | None  # the one that the method trained, if any
    seed: int
    redraw: Redraw | None = None  # if the release is random


class Protocol:
    """The default has no further attackers or measures, and no limits."""

    # The most rows of each split that the attackers of vectors get.
    most_attacked_rows: ClassVar[RowLimits] = ALL_ROWS
    # Rows times inputs times classes, which each round of boosting visits. Beyond this a forest
    # takes its place.
    most_tree_work: ClassVar[float] = math.inf
    # Whether attackers also learn from rows that the encoder never saw. Without an encoder, all
    # rows are such.
    fresh_rows: ClassVar[bool] = True

    def __init__(self, attackers: Sequence[str] = ()) -> None:
        self.own_attackers = {name: own_attacker(name) for name in attackers}

    def probes(self) -> dict[str, Attacker]:
        """Further attackers of vectors, by name. They join the panel, and each is scored too."""
        return {}

    def measures(self, evidence: Evidence, assessment: Assessment) -> dict[str, Any]:
        """Further columns of the results."""
        return {}

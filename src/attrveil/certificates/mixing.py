"""Certifying codes of which a share, the mixing, is replaced by one constant code.

The bounds hold for every share at once, so the share may be read off the certifying rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from attrveil.certificates.bounds import DELTA, accuracy_bound, advantage_bound, fare_bound
from attrveil.core.assessment import Bounds
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import draw_codes, stream

ROUNDING = 1e-12  # mixed in too, so that rounding cannot carry a bound over its budget


def bounds_of_codes(codes: np.ndarray, data: Dataset) -> Bounds:
    """The bounds of a release that shows these codes of the test rows, with no mixing."""
    test, classes = data.test, data.attribute.classes
    accuracy = accuracy_bound(codes, test.a, classes, DELTA)
    if data.attribute.has_many_classes:
        return Bounds(certified_accuracy=accuracy)
    within_targets = [
        advantage_bound(codes[test.y == y], test.a[test.y == y], classes, DELTA)
        for y in data.target.classes
    ]
    return Bounds(
        certified_accuracy=accuracy,
        certified_advantage=advantage_bound(codes, test.a, classes, DELTA),
        certified_advantage_given_target=max(within_targets, default=None),
    )


@dataclass(frozen=True)
class Certifier:
    """Certifies one attribute on a dataset's test rows."""

    probabilities: np.ndarray  # of each code for each test row, before mixing
    data: Dataset
    seed: int

    def mixing_for_advantage(self, budget: float) -> float:
        """The least share that brings the certified advantage within the budget."""
        advantage = self._budgeted_advantage
        return 0.0 if advantage <= budget else 1 - budget / advantage + ROUNDING

    def mixing_for_accuracy(self, budget: float) -> float:
        """The same for the certified accuracy, which no share brings below a constant code's."""
        unmixed, constant = self._accuracy_ends(draw_codes(self.probabilities, self._rng()))
        if unmixed <= max(budget, constant):
            return 0.0
        return min(1, (unmixed - budget) / (unmixed - constant) + ROUNDING)

    def bounds(self, mixing: float, accuracy_budgeted: bool) -> Bounds:
        """The bounds at this mixing. The accuracy's ignores it, unless `accuracy_budgeted`."""
        test, attribute, rng = self.data.test, self.data.attribute, self._rng()
        kept, width = 1 - mixing, self.probabilities.shape[1]
        codes = draw_codes(self.probabilities, rng)
        if accuracy_budgeted:
            unmixed, constant = self._accuracy_ends(codes)
            accuracy = kept * unmixed + mixing * constant
        else:
            accuracy = accuracy_bound(codes, test.a, attribute.classes, DELTA)
        if attribute.has_many_classes:
            return Bounds(width, mixing, accuracy)
        given = self.data.given
        within_given = kept * self._budgeted_advantage if given else None
        if given and given.released:
            # The other bounds are then for the code and the value together.
            together = bounds_of_codes(codes * given.values + test.strata, self.data)
            return replace(
                together, codes=width, mixing=mixing, certified_advantage_given=within_given
            )

        within_targets = [
            kept * self._advantage_among(test.y == y) for y in self.data.target.classes
        ]
        by_fare = None
        if attribute.classes == 2:
            by_fare = kept * fare_bound(codes, test.a, width, self.data.train.a, rng)
        return Bounds(
            codes=width,
            mixing=mixing,
            certified_accuracy=accuracy,
            certified_advantage=kept * self._advantage_among(slice(None)),
            certified_advantage_given_target=max(within_targets, default=None),
            fare_certified_advantage=by_fare,
            certified_advantage_given=within_given,
        )

    def _rng(self) -> np.random.Generator:
        """Always the same, so that the mixing and the bound rest on one draw of the codes."""
        return stream(self.seed, "certificate")

    @cached_property
    def _budgeted_advantage(self) -> float:
        """The bound that a budget is for: that of the worst given value, or else of everyone."""
        values = self.data.given.values if self.data.given else 1
        return max(self._advantage_among(self.data.test.strata == w) for w in range(values))

    def _advantage_among(self, rows: np.ndarray | slice) -> float:
        a, classes = self.data.test.a[rows], self.data.attribute.classes
        return advantage_bound(self.probabilities[rows], a, classes, DELTA)

    def _accuracy_ends(self, codes: np.ndarray) -> tuple[float, float]:
        """Bounds on the accuracy at a mixing of 0 and of 1. They share δ, so both hold at once."""
        a, classes = self.data.test.a, self.data.attribute.classes
        unmixed = accuracy_bound(codes, a, classes, DELTA - DELTA / 10)
        constant = accuracy_bound(np.zeros_like(codes), a, classes, DELTA / 10)
        return unmixed, constant

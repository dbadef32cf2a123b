"""What every kind of release must say: how it is drawn, attacked, certified and written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from attrveil.core.arrays import Form
from attrveil.core.assessment import Bounds
from attrveil.core.dataset import Dataset, Split
from attrveil.core.storage import Part
from attrveil.core.target import Target

Guess = Callable[[np.ndarray], np.ndarray]  # from released rows to class probabilities


@dataclass(frozen=True, eq=False)
class Release(Part):
    """What an encoder hands out for each row.

    Here `features` is the output of the encoder's trunk, and `z` is what `draw` makes of it.
    """

    form: ClassVar[Form]  # what z looks like, which decides the attackers that it meets
    certifiable: ClassVar[bool]
    needs_labels: ClassVar[bool] = False  # it has only `draw_batch`

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def draw_batch(self, rows: Split, rng: np.random.Generator) -> np.ndarray:
        """Like `draw`, for rows with their labels. A release that needs those has only this."""
        return self.draw(rows.x, rng)

    def draw_keyed(
        self, features: np.ndarray, rng: np.random.Generator, uniform: np.ndarray
    ) -> np.ndarray:
        """Like `draw`, given a secret number in [0, 1) for each person, as a column.

        A release that needs no more randomness than that can serve all rows in one call.
        """
        return self.draw(features, rng)

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The scores of the target."""
        raise NotImplementedError

    def as_vectors(self, z: np.ndarray) -> np.ndarray:
        """All that z holds, as a vector of floats a row."""
        raise NotImplementedError

    def output_columns(self, z: np.ndarray) -> dict[str, np.ndarray]:
        """What `apply` writes of z."""
        raise NotImplementedError

    def own_adversary(self, rng: np.random.Generator) -> Guess | None:
        """The adversary that the method trained, if it trained one."""
        return None

    def quantised(
        self, train: Split, target: Target, codes: int, rng: np.random.Generator
    ) -> "Release | None":
        """A certifiable version with that many codes, fitted on the training rows' features.

        Only a release that is not `certifiable` needs one. It has none if its network diverged.
        """
        raise NotImplementedError

    def with_budget(self, max_advantage: float) -> Self:
        """The same release, to be held to this advantage. It must be `certifiable`."""
        raise NotImplementedError

    @property
    def budget(self) -> float | None:
        """The advantage that the release is held to, if any."""
        return None

    @property
    def has_budget(self) -> bool:
        return False

    def within_budget(self, features: Dataset, seed: int) -> Self:
        """The release, changed just enough that every attribute's certificate meets its budget."""
        return self

    def certify(self, features: Dataset, seed: int) -> list[Bounds]:
        """What no attacker can exceed, for each attribute. The test rows certify."""
        return [Bounds() for _ in features.by_attribute()]

"""An encoder together with the rows that judge it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from attrveil.core.assessment import Bounds
from attrveil.core.dataset import Dataset, Split
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release

TRIED_ROWS = 256  # drawn twice, to see whether a release is random


@dataclass
class FittedEncoder:
    """Everything random here follows from the seed.

    A release's budget and its certificate thus rest on the same draw of any noise, even if they are
    computed in different jobs.
    """

    encoder: Encoder
    data: Dataset
    seed: int
    # The indices of the training rows that may also certify, one for each person. It is set only if
    # the encoder was fitted on other data, in which case the validation rows certify too.
    unseen_training_rows: np.ndarray | None = None
    # A draw can take minutes, and several measures ask for the same one in turn.
    _last_draw: tuple[Release, tuple[Dataset, Dataset]] | None = field(default=None, init=False)

    @cached_property
    def features(self) -> Dataset:
        """The data after the encoder's trunk."""
        rng = stream(self.seed, "features")
        seen = (rows.map(lambda x: self.encoder.features(x, rng)) for rows in self.data.splits[:2])
        return self.data.with_splits([*seen, self._test_features])

    @cached_property
    def _test_features(self) -> Split:
        return self.data.test.map(lambda x: self.encoder.features(x, stream(self.seed, "test")))

    @cached_property
    def certifying(self) -> Dataset:
        """The data, with the features of all the rows that may certify as its test rows."""
        if self.unseen_training_rows is None:
            return replace(self.data, test=self._test_features)
        features = self.features
        unseen = features.train.take(self.unseen_training_rows)
        return replace(features, test=Split.joined([unseen, features.validation, features.test]))

    def within_budget(self, release: Release) -> Release:
        """The only step before the assessment that reads a test row. The proof allows it."""
        return release.within_budget(self.certifying, self.seed) if release.has_budget else release

    def certify(self, release: Release) -> list[Bounds]:
        """The release's bounds for each attribute."""
        return release.certify(self.certifying, self.seed)

    def draw(self, release: Release) -> tuple[Dataset, Dataset]:
        """Two copies of the data: one with z as its features, and one with the target's scores."""
        if self._last_draw is None or self._last_draw[0] is not release:
            self._last_draw = release, self._drawn(release)
        return self._last_draw[1]

    def redrawing(self, release: Release, rows: int | None) -> Callable[[], np.ndarray] | None:
        """Gives a new release of the first training `rows` at each call, if it is random.

        A release that needs the labels has none either, as its proof covers any number of draws.
        """
        rng, encoder = stream(self.seed, "many draws"), self.encoder
        train = self.data.train.take(slice(rows))

        def is_random(
            draw: Callable[[np.ndarray, np.random.Generator], Any], x: np.ndarray
        ) -> bool:
            return not np.array_equal(*(draw(x[:TRIED_ROWS], rng) for _ in range(2)))

        if release.needs_labels:
            return None
        if is_random(encoder.features, train.x):
            return lambda: release.draw(encoder.features(train.x, rng), rng)
        features = self.features.train.x[:rows]
        return (lambda: release.draw(features, rng)) if is_random(release.draw, features) else None

    def _drawn(self, release: Release) -> tuple[Dataset, Dataset]:
        rng = stream(self.seed, "release")
        # Each split is a batch of its own: rows that a fit has seen are not like those it has not.
        released = self.features.map_splits(
            lambda rows: replace(rows, x=release.draw_batch(rows, rng))
        )
        return released, released.map(lambda z: release.predict(z, rng))

"""A release of stand-ins: each person of a batch gets one of as many independent draws.

docs/match.md proves that it says exactly nothing of the attribute.
"""

from dataclasses import dataclass

import numpy as np

from attrveil.certificates.mixing import bounds_of_codes
from attrveil.core.arrays import Form, flatten, groups_of
from attrveil.core.assessment import Bounds
from attrveil.core.dataset import Dataset, Split
from attrveil.core.randomness import stream
from attrveil.encoders.assignment import NO_POOLS, ROUNDS, UNMATCHED, Pools, assign, paired
from attrveil.encoders.cells import Scorer, scores_of
from attrveil.encoders.release import Release
from attrveil.encoders.stages import Affine, Stage

ANY_VALUE = -1  # the stratum of prototypes that belong to no one given value


@dataclass(frozen=True, eq=False, kw_only=True)
class Matching(Release):
    """z is a stand-in's features, followed by its scores of the target if there is one."""

    form = Form.VECTORS
    certifiable = True
    needs_labels = True

    scorers: tuple[Scorer, ...]  # models of the target, whose mean scores extend a row's point
    score_weight: float
    given_prediction: bool = False  # the predicted class takes the place of a given value

    @property
    def width(self) -> int:
        """The number of a row's features."""
        raise NotImplementedError

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return z[:, self.width :].astype(np.float64)

    def as_vectors(self, z: np.ndarray) -> np.ndarray:
        return z

    def certify(self, features: Dataset, seed: int) -> list[Bounds]:
        """The release reveals what its strata do, and nothing more. Only that part is sampled."""
        strata = features.test.strata
        if self.given_prediction:
            strata = self.scores_of(features.test.x, stream(seed)).argmax(axis=1)
        has_strata = self.given_prediction or features.given
        return [
            Bounds(
                certified_accuracy=sampled.certified_accuracy,
                certified_advantage=sampled.certified_advantage if has_strata else 0.0,
                certified_advantage_given=0.0 if has_strata else None,
                guarantee="exact beyond what is given" if has_strata else "exact",
            )
            for sampled in (bounds_of_codes(strata, data) for data in features.by_attribute())
        ]

    def scores_of(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """All rows get the same models, or the people of a class would not be exchangeable."""
        if not self.scorers:
            return np.empty((len(x), 0))
        return np.mean([scores_of(scorer, x, rng) for scorer in self.scorers], axis=0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Matches(Matching):
    """Each stand-in is one of many prototypes."""

    space: Stage  # from a row's features to its point
    # A row for each prototype:
    points: np.ndarray
    values: np.ndarray
    scores: np.ndarray
    sizes: np.ndarray  # the people that it was made from
    strata: np.ndarray  # the given value that it serves
    # It works in 64 bits and breaks ties at random, and so pairs alike on every processor.
    is_steady: bool = False

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def choose(self, rows: Split, rng: np.random.Generator, pools: Pools = NO_POOLS) -> np.ndarray:
        """Each person's prototype. Every step here is needed for the guarantee."""
        scores = self.scores_of(rows.x, rng)
        points = self.points_of(rows.x, scores, rng)
        strata = scores.argmax(axis=1) if self.given_prediction else rows.strata
        chosen = np.empty(len(rows), int)
        for stratum in groups_of(strata):
            shares = self._shares(strata[stratum[0]])
            for people in (stratum[members] for members in groups_of(rows.a[stratum])):
                # The draws are independent, and the people's order cannot reach the solver.
                pool = pools.get(rows.a[people[0]])
                draws = self._draw_prototypes(
                    shares, len(people) + (0 if pool is None else len(pool)), rng
                )
                if rows.a[people[0]] == UNMATCHED:
                    chosen[people] = draws
                elif self.is_steady or pools:
                    chosen[people] = draws[
                        paired(points[people], pool, self.points[draws], rng, ROUNDS)
                    ]
                else:
                    mixed = rng.permutation(people)
                    chosen[mixed] = draws[assign(points[mixed], self.points[draws], rng)]
        return chosen

    def points_of(self, x: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.is_steady and isinstance(self.space, Affine):
            pieces = np.array_split(x, 1 + x.size // 2**24)
            points = np.vstack([flatten(rows) @ self.space.weight.astype(float) for rows in pieces])
            return np.hstack([points + self.space.bias, self.score_weight * scores])
        return np.hstack([self.space(x, rng), self.score_weight * scores], dtype=np.float32)

    def draw_batch(self, rows: Split, rng: np.random.Generator) -> np.ndarray:
        chosen = self.choose(rows, rng)
        return np.hstack([self.values[chosen], self.scores[chosen]], dtype=np.float32)

    def _shares(self, stratum: int) -> np.ndarray:
        """A given value that has no prototypes of its own draws from all of them."""
        own = (self.strata == stratum) & (stratum != ANY_VALUE)
        sizes = self.sizes * own if own.any() else self.sizes
        return sizes / sizes.sum()

    @staticmethod
    def _draw_prototypes(shares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(len(shares), count, p=shares)

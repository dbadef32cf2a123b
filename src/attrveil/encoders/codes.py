"""A release of one code a row, out of finitely many, which can be certified."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from attrveil.certificates.mixing import Certifier
from attrveil.core.arrays import Form
from attrveil.core.assessment import Bounds
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import draw_codes, pick_codes, stream
from attrveil.encoders.coders import Coder
from attrveil.encoders.release import Release
from attrveil.encoders.stages import Stage, run_stages


@dataclass(frozen=True, eq=False)
class Codes(Release):
    """The coder's code, replaced by the commonest code with probability `mixing`."""

    form = Form.CODES
    certifiable = True

    coder: Coder
    shares: np.ndarray  # P(code), before mixing
    posteriors: np.ndarray  # P(target | code), before mixing
    stages: tuple[Stage, ...] = ()  # from the trunk's output to the coder's input
    # The budget, if there is one. `within_budget` raises `mixing` until the certificate meets it.
    max_advantage: float | None = None
    max_accuracy: float | None = None
    mixing: float = 0.0

    @classmethod
    def calibrated(cls, coder: Coder, inputs: np.ndarray, ideal_scores: np.ndarray) -> Self:
        """Let each code predict the mean target of the training rows that get it."""
        probabilities = coder.probabilities(inputs)
        counts = probabilities.sum(axis=0)
        # One row's worth of the prior gives an unused code a prediction too.
        totals = probabilities.T @ ideal_scores + ideal_scores.mean(axis=0)
        return cls(coder, counts / counts.sum(), totals / (counts[:, None] + 1))

    @property
    def commonest(self) -> int:
        return int(self.shares.argmax())

    def unmixed(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each row's code probabilities before mixing."""
        return self.coder.probabilities(run_stages(self.stages, features, rng))

    def mixed(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        probabilities = (1 - self.mixing) * self.unmixed(features, rng)
        probabilities[:, self.commonest] += self.mixing
        return probabilities

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes = draw_codes(self.unmixed(features, rng), rng)
        return np.where(rng.random(len(codes)) < self.mixing, self.commonest, codes)

    def draw_keyed(
        self, features: np.ndarray, rng: np.random.Generator, uniform: np.ndarray
    ) -> np.ndarray:
        return pick_codes(self.mixed(features, rng), uniform)

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # The commonest code also stands for the mixed rows, who are like the whole population.
        posteriors = self.posteriors.copy()
        posteriors[self.commonest] = np.average(
            [posteriors[self.commonest], self.shares @ self.posteriors],
            weights=[(1 - self.mixing) * self.shares[self.commonest], self.mixing],
            axis=0,
        )
        return posteriors[z]

    def as_vectors(self, z: np.ndarray) -> np.ndarray:
        return np.eye(len(self.shares), dtype=np.float32)[z]

    def output_columns(self, z: np.ndarray) -> dict[str, np.ndarray]:
        return {"code": z}

    def with_budget(self, max_advantage: float) -> Self:
        return replace(self, max_advantage=max_advantage)

    @property
    def budget(self) -> float | None:
        return self.max_advantage

    @property
    def has_budget(self) -> bool:
        return bool(self.max_advantage or self.max_accuracy)

    def within_budget(self, features: Dataset, seed: int) -> Self:
        mixings = [0.0]
        for certifier in self._certifiers(features, seed):
            if self.max_advantage:
                mixings.append(certifier.mixing_for_advantage(self.max_advantage))
            if self.max_accuracy:
                mixings.append(certifier.mixing_for_accuracy(self.max_accuracy))
        return replace(self, mixing=max(mixings))

    def certify(self, features: Dataset, seed: int) -> list[Bounds]:
        return [
            certifier.bounds(self.mixing, accuracy_budgeted=self.max_accuracy is not None)
            for certifier in self._certifiers(features, seed)
        ]

    def _certifiers(self, features: Dataset, seed: int) -> list[Certifier]:
        # The stages may add noise. The mixing and the certificate must rest on the same draw of it.
        probabilities = self.unmixed(features.test.x, stream(seed, "budget"))
        return [Certifier(probabilities, data, seed) for data in features.by_attribute()]

"""What an encoder hands out: vectors, or one of finitely many codes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from attrveil.encoders.coders import Coder
from attrveil.encoders.stages import Stage, run_stages
from attrveil.randomness import draw_codes
from attrveil.storage import Part


@dataclass(frozen=True, eq=False)
class Vectors(Part):
    head: tuple[Stage, ...]  # the release -> logits of the target
    adversary: tuple[Stage, ...]  # the release -> logits of the attribute, by the paper's protocol
    multilabel: bool = False
    stages: tuple[Stage, ...] = ()  # the trunk's output -> the release

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return run_stages(self.stages, features, rng)

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        logits = run_stages(self.head, z, rng).astype(np.float64)
        return expit(logits) if self.multilabel else softmax(logits, axis=1)


@dataclass(frozen=True, eq=False)
class Codes(Part):
    """The coder's code, replaced by the commonest code with probability `mixing`."""

    coder: Coder
    shares: np.ndarray  # P(code), before mixing
    posteriors: np.ndarray  # P(target | code), before mixing
    stages: tuple[Stage, ...] = ()
    # If set, `mixing` is raised until the certified advantage is at most this.
    max_advantage: float | None = None
    max_accuracy: float | None = None  # likewise, for the certified accuracy
    mixing: float = 0.0

    @classmethod
    def calibrated(cls, coder: Coder, features: np.ndarray, targets: np.ndarray) -> Self:
        """Read each code's prediction off training rows. `targets` has a column per class."""
        probabilities = coder.probabilities(features)
        counts = probabilities.sum(axis=0)
        # One row's worth of the prior gives an unused code a prediction too.
        posteriors = (probabilities.T @ targets + targets.mean(axis=0)) / (counts[:, None] + 1)
        return cls(coder, counts / counts.sum(), posteriors)

    def within_budget(self, certified_advantage: float) -> Self:
        """Mix just enough, given the certificate of the unmixed release."""
        if self.max_advantage is None or certified_advantage <= self.max_advantage:
            return self
        # The last term keeps rounding from carrying the bound over the budget.
        return replace(self, mixing=1 - self.max_advantage / certified_advantage + 1e-12)

    def within_accuracy(self, unmixed: float, constant: float) -> Self:
        """Mix just enough, given `accuracy_ends`. Even all may not be enough."""
        if self.max_accuracy is None or unmixed <= max(self.max_accuracy, constant):
            return self
        share = (unmixed - self.max_accuracy) / (unmixed - constant)
        return replace(self, mixing=min(1, share + 1e-12))

    def unmixed(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The code probabilities before mixing."""
        return self.coder.probabilities(run_stages(self.stages, features, rng))

    def mixed(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        probabilities = (1 - self.mixing) * self.unmixed(features, rng)
        probabilities[:, self.shares.argmax()] += self.mixing
        return probabilities

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes = draw_codes(self.unmixed(features, rng), rng)
        return np.where(rng.random(len(codes)) < self.mixing, self.shares.argmax(), codes)

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        common, posteriors = self.shares.argmax(), self.posteriors.copy()
        posteriors[common] = np.average(
            [posteriors[common], self.shares @ self.posteriors],
            weights=[(1 - self.mixing) * self.shares[common], self.mixing],
            axis=0,
        )
        return posteriors[z]


def is_usable(z: np.ndarray) -> bool:
    """False for the output of a diverged network: NaN, or too large to square."""
    return bool((np.abs(z) < 1e15).all())

"""A release of vectors, which can be attacked but not certified."""

from dataclasses import dataclass, replace

import numpy as np

from attrveil.core.arrays import Form, flatten, is_usable
from attrveil.core.clustering import k_means
from attrveil.core.dataset import Split
from attrveil.core.target import SingleLabel, Target, stored_kind
from attrveil.encoders.coders import NearestCentre
from attrveil.encoders.codes import Codes
from attrveil.encoders.release import Guess, Release
from attrveil.encoders.stages import Stage, run_stages


@dataclass(frozen=True, eq=False)
class Vectors(Release):
    form = Form.VECTORS
    certifiable = False

    head: tuple[Stage, ...]  # from z to the logits of the target, if there is one
    adversary: tuple[Stage, ...]  # from z to the logits of the attribute, as the method learnt them
    multilabel: bool = False  # the stored record of the target's kind
    stages: tuple[Stage, ...] = ()  # from the trunk's output to z

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return run_stages(self.stages, features, rng)

    def predict(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.head:
            return np.empty((len(z), 0))
        return stored_kind(self.multilabel).from_logits(run_stages(self.head, z, rng))

    def as_vectors(self, z: np.ndarray) -> np.ndarray:
        return flatten(z)

    def output_columns(self, z: np.ndarray) -> dict[str, np.ndarray]:
        return {f"z_{number}": column for number, column in enumerate(z.T, 1)}

    def own_adversary(self, rng: np.random.Generator) -> Guess:
        return lambda z: SingleLabel.from_logits(run_stages(self.adversary, z, rng))

    def quantised(
        self, train: Split, target: Target, codes: int, rng: np.random.Generator
    ) -> Codes | None:
        z = flatten(self.draw(train.x, rng))
        if not is_usable(z):
            return None
        coder = NearestCentre(k_means(z, codes, rng))
        calibrated = Codes.calibrated(coder, z, target.ideal_scores(train.y))
        return replace(calibrated, stages=self.stages)

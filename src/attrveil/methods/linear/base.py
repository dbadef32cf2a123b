"""The fit that the linear filters share. Each supplies only its directions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from attrveil.core.arrays import flatten, one_hot, whitening
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Affine
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import encoders_for


class LinearFilter(Method):
    uses_gpu = False
    holds_all_rows = True

    components: int = Field(64, ge=1, description="Width of the release")

    def directions(self, x: np.ndarray, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        """Up to `components` columns to project on, from centred x and one-hot y and a."""
        raise NotImplementedError

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        x = flatten(task.train.x).astype(np.float64)
        mean = x.mean(axis=0)
        x -= mean
        y, a = task.target.ideal_scores(task.train.y), one_hot(task.train.a, task.classes)
        directions = self.directions(x, y, a)
        # This changes no information. Without it, a head cannot learn from collinear outputs.
        weight = directions @ whitening(x @ directions)
        encoders = encoders_for(task, seeds, Affine(weight, -mean @ weight), deep=False)
        found = weight.shape[1]
        if found < self.components:
            return [replace(encoder, facts={"components_found": found}) for encoder in encoders]
        return encoders


def principal_axes(x: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` directions in which centred `x` varies, by falling variance."""
    wide = x.shape[1] > len(x)  # the rows' products are then the smaller problem
    variances, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    top = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1][:count]
    return x.T @ axes[:, top] / np.sqrt(variances[top]) if wide else axes[:, top]

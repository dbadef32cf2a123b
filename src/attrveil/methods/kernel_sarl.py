"""Kernel-SARL (Sadeghi, Yu and Boddeti 2019): the global optimum against a linear adversary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.spatial.distance import pdist

from attrveil.core.arrays import flatten, is_image
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Affine, GaussianKernel, InTurn, Network, Stage
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import encoders_for
from attrveil.networks.blueprints import Chain
from attrveil.training.supervised import fit_classifier


class KernelSarl(Method):
    keeps_rows = True
    shares_weights = True
    shares_large_networks = True

    weight: float = Field(0.5, ge=0, lt=1, alias="lambda", description="Share of the attribute")
    landmarks: int = Field(2000, ge=2, description="Rows of the Nyström approximation")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return self.fit_weights(task, seeds, [self.weight] * len(seeds))

    def fit_weights(
        self, task: Task, seeds: Sequence[int], weights: Sequence[float]
    ) -> list[Encoder]:
        pairs = list(zip(seeds, weights, strict=True))
        encoders = {}
        for seed in dict.fromkeys(seeds):
            own = [weight for one, weight in pairs if one == seed]
            for weight, stage in zip(own, self._stages(task, seed, own), strict=True):
                apart = replace(task, checkpoints=task.checkpoint(f"lambda={weight}"))
                [encoders[seed, weight]] = encoders_for(apart, [seed], stage, deep=False)
        return [encoders[pair] for pair in pairs]

    def _stages(self, task: Task, seed: int, weights: list[float]) -> Iterator[Stage]:
        """One for each λ. They share the network and the kernel."""
        rng, train = stream(seed, "landmarks"), task.train
        before = (_features(task, seed),) if is_image(task.shape) else ()
        x = flatten(InTurn(before)(train.x, rng))
        landmarks = x[rng.permutation(len(x))[: min(self.landmarks, len(x) // 4)]]
        distances = pdist(landmarks[:500], "sqeuclidean")
        kernel = GaussianKernel(landmarks, float(np.median(distances)) or 1.0)
        k = kernel(x, rng).astype(np.float64)
        mean = k.mean(axis=0)
        k -= mean
        # Sparse, since a dense table of all rows by all identities would not fit in memory.
        a = sparse.csr_array((np.ones(len(train)), (np.arange(len(train)), train.a)))
        y = sparse.csr_array(task.target.ideal_scores(train.y))
        for weight in weights:
            axes = self.model_copy(update={"weight": weight}).directions(k, y, a) * np.sqrt(len(k))
            yield InTurn((*before, kernel, Affine(axes, -mean @ axes)))

    def directions(self, k: np.ndarray, y: sparse.sparray, a: sparse.sparray) -> np.ndarray:
        """W such that kW is L times the negative eigenvectors of Lᵀ(λ·SSᵀ − (1−λ)·YYᵀ)L.

        Y and S are `y` and `a`, the one-hot labels. L is an orthonormal basis of the centred
        columns of `k`, so the labels need no centring.
        """
        variances, axes = np.linalg.eigh(k.T @ k)
        kept = variances > 1e-8 * variances[-1]
        basis = axes[:, kept] / np.sqrt(variances[kept])
        s, t = a.T @ k @ basis, y.T @ k @ basis
        values, vectors = np.linalg.eigh(self.weight * s.T @ s - (1 - self.weight) * t.T @ t)
        useful = values < -1e-9 * np.abs(values).max()
        return basis @ vectors[:, useful] if useful.any() else np.zeros((k.shape[1], 1))


def _features(task: Task, seed: int) -> Stage:
    """A kernel on pixels would be a straw man, so it gets a network trained for the target."""
    f = task.recipe.extractor(task.shape)
    net = fit_classifier(
        Chain((f, task.recipe.head(f.width, task.targets))),
        task.schedule,
        task.train,
        task.validation,
        seed,
        type(task.target),
        checkpoint=task.checkpoint("features"),
    )
    return Network.of(f, net.get_submodule("0"))

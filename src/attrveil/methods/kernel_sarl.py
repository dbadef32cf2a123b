"""Kernel-SARL (Sadeghi, Yu and Boddeti 2019): the global optimum against a linear adversary."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.spatial.distance import pdist

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Affine, GaussianKernel, InTurn, Network, Stage, flatten
from attrveil.methods.shared.base import Method, Task
from attrveil.methods.shared.frozen import encoders_for
from attrveil.networks.blueprints import Chain
from attrveil.randomness import stream
from attrveil.training.supervised import fit_classifier


class KernelSarl(Method):
    keeps_rows = True

    weight: float = Field(0.5, ge=0, lt=1, alias="lambda", description="Share of the attribute")
    landmarks: int = Field(2000, ge=2, description="Rows of the Nyström approximation")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return [encoders_for(task, [s], self._stages(task, s), deep=False)[0] for s in seeds]

    def _stages(self, task: Task, seed: int) -> Stage:
        rng, (x, y, a) = stream(seed, "landmarks"), task.train
        before = (_features(task, seed),) if x.ndim == 4 else ()
        x = flatten(InTurn(before)(x, rng))
        landmarks = x[rng.permutation(len(x))[: min(self.landmarks, len(x) // 4)]]
        distances = pdist(landmarks[:500], "sqeuclidean")
        kernel = GaussianKernel(landmarks, float(np.median(distances)) or 1.0)
        k = kernel(x, rng).astype(np.float64)
        mean = k.mean(axis=0)
        k -= mean
        weight = self.directions(k, y, a) * np.sqrt(len(k))
        return InTurn((*before, kernel, Affine(weight, -mean @ weight)))

    def directions(self, k: np.ndarray, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        """W such that kW is L times the negative eigenvectors of Lᵀ(λ·SSᵀ − (1−λ)·YYᵀ)L.

        L is an orthonormal basis of the centred columns of `k`, so the labels need no centring.
        """
        variances, axes = np.linalg.eigh(k.T @ k)
        kept = variances > 1e-8 * variances[-1]
        basis = axes[:, kept] / np.sqrt(variances[kept])
        s, t = (_indicators(labels).T @ k @ basis for labels in (a, y))
        values, vectors = np.linalg.eigh(self.weight * s.T @ s - (1 - self.weight) * t.T @ t)
        useful = values < -1e-9 * np.abs(values).max()
        return basis @ vectors[:, useful] if useful.any() else np.zeros((k.shape[1], 1))


def _indicators(labels: np.ndarray) -> sparse.csr_array:
    if labels.ndim == 2:
        return sparse.csr_array(labels)
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def _features(task: Task, seed: int) -> Stage:
    """A kernel on pixels would be a straw man, so it gets a network trained for the target."""
    f = task.extractor()
    blueprint = Chain((f, task.head(f.width, task.targets)))
    examples, checkpoint = (task.train[:2], task.validation[:2]), task.checkpoint("features")
    net = fit_classifier(blueprint, task.schedule, *examples, seed, checkpoint=checkpoint)
    return Network.of(f, net.get_submodule("0"))

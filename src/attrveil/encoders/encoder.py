"""The frozen result of a fit."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.storage import Part, load_part, save_part
from attrveil.encoders.release import Release
from attrveil.encoders.stages import Stage, run_stages


@dataclass(frozen=True, eq=False)
class Encoder(Part):
    """A trunk of stages, and the releases that are drawn from its output, by name."""

    trunk: tuple[Stage, ...]
    releases: dict[str, Release]
    status: str = "ok"
    facts: dict[str, float] = field(default_factory=dict)  # become columns of results.csv
    # What the fit observed, such as a value for each epoch. A protection does not keep these.
    diagnostics: dict[str, np.ndarray] = field(default_factory=dict)
    # Other parts of the trained model, by name. Analyses use them, and they are never released.
    views: dict[str, tuple[Stage, ...]] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def features(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return run_stages(self.trunk, x, rng)

    def sampled_features(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A release that is drawn from these follows the same law as one from `features`."""
        for stage in self.trunk:
            x = stage.sampled(x, rng)
        return x

    def transform(self, x: np.ndarray, release: str, rng: np.random.Generator) -> np.ndarray:
        return self.releases[release].draw(self.features(x, rng), rng)

    def save(self, folder: Path) -> None:
        save_part(self, folder)

    @staticmethod
    def load(folder: Path) -> "Encoder":
        return load_part(folder)

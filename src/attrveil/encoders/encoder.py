"""The frozen result of a fit."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.encoders.releases import Codes, Vectors
from attrveil.encoders.stages import Stage, run_stages
from attrveil.storage import Part, load_part, save_part


@dataclass(frozen=True, eq=False)
class Encoder(Part):
    """A trunk that all releases share, and the releases. Needs no label to transform a row."""

    trunk: tuple[Stage, ...]
    releases: dict[str, Vectors | Codes]
    status: str = "ok"
    facts: dict[str, float | str] = field(default_factory=dict)  # become columns of results.csv
    diagnostics: dict[str, np.ndarray] = field(default_factory=dict)
    # For analyses, never released: named readings of the trunk's output or of each other.
    views: dict[str, tuple[Stage, ...]] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def features(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return run_stages(self.trunk, x, rng)

    def transform(self, x: np.ndarray, release: str, rng: np.random.Generator) -> np.ndarray:
        return self.releases[release].draw(self.features(x, rng), rng)

    def save(self, folder: Path) -> None:
        save_part(self, folder)

    @staticmethod
    def load(folder: Path) -> "Encoder":
        # By name, so that they are no imports of the methods that do not use them.
        for module in ("encoders.cells", "networks.convolutional", "networks.focal"):
            importlib.import_module(f"attrveil.{module}")
        return load_part(folder)

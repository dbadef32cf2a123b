"""A fitted protection: all that is needed to release new rows."""

import hashlib
import hmac
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors
from attrveil.errors import InputError
from attrveil.files import read_json, write_json
from attrveil.inputs.cohort import Roles
from attrveil.inputs.schema import Schema
from attrveil.inputs.source import Source
from attrveil.randomness import pick_codes, stream
from attrveil.storage import FORMAT_VERSION, Part, save_part

ENCODER, MODEL, CHECKSUMS = "encoder", "model", "checksums.json"


@dataclass(frozen=True, eq=False)
class Protection(Part):
    schema: Schema
    roles: Roles
    method: str
    encoder: Encoder  # with one release
    targets: tuple[str, ...]
    rows_sum: int | None = None  # of the rows that it was made from
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each attribute
    key_digest: str | None = None
    image_size: int | None = None  # set if the folder has a pretrained model

    @property
    def release(self) -> Vectors | Codes:
        [release] = self.encoder.releases.values()
        return release

    @property
    def score_names(self) -> list[str]:
        return [f"p_{name}" for name in self.targets]

    def draw(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.release.draw(self.encoder.features(x, rng), rng)

    def draw_keyed(self, x: np.ndarray, people: np.ndarray, key: bytes) -> np.ndarray:
        """All of a person's randomness comes from their id, so asking again reveals nothing new."""
        seeds = [int.from_bytes(hmac.digest(key, person.encode(), "sha256")) for person in people]
        release, trial = self.release, x[:1]

        def before_codes(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            features = self.encoder.features(rows, rng)
            return (
                release.mixed(features, rng)
                if isinstance(release, Codes)
                else release.draw(features, rng)
            )

        def is_noisy(step: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> bool:
            return not np.array_equal(step(trial, stream(0)), step(trial, stream(1)))

        if not (is_noisy(self.encoder.features) or is_noisy(before_codes)):
            z = before_codes(x, stream(0))
        else:
            z = np.concatenate(
                [
                    before_codes(r[None], np.random.default_rng(s))
                    for r, s in zip(x, seeds, strict=True)
                ]
            )
        if not isinstance(release, Codes):
            return z
        return pick_codes(z, np.array([[seed % 2**53 / 2**53] for seed in seeds]))

    def save(self, folder: Path, model: Path | None) -> None:
        save_part(self, folder / ENCODER)
        if model:
            shutil.copytree(model, folder / ENCODER / MODEL)
        write_json(folder / ENCODER / CHECKSUMS, _checksums(folder / ENCODER), FORMAT_VERSION)

    @staticmethod
    def load(folder: Path) -> "Protection":
        if not (folder / ENCODER).is_dir():
            raise InputError(
                f"{folder} holds no encoder. `attrveil protect` writes one if it succeeds."
            )
        expected = read_json(folder / ENCODER / CHECKSUMS, FORMAT_VERSION)
        loaded: object = Encoder.load(folder / ENCODER)
        found = _checksums(folder / ENCODER)
        if changed := [name for name in expected if found.get(name) != expected[name]]:
            raise InputError(f"{folder} is damaged: {changed[0]} is missing or has been changed")
        if not isinstance(loaded, Protection):
            raise InputError(f"{folder} was not written by `attrveil protect`")
        return loaded


def open_for(source: Source, folder: Path) -> Protection:
    """Load a protection, and lend the source its pretrained model if it has one."""
    protection = Protection.load(folder)
    if protection.image_size:
        source.model = folder / ENCODER / MODEL, protection.image_size
    return protection


def rows_sum(x: np.ndarray) -> int:
    """By which to know the same rows again in any order. Chunks' sums add up, modulo 2⁴⁸."""
    return int(pd.util.hash_pandas_object(pd.DataFrame(x), index=False).to_numpy().sum()) % 2**48


def _checksums(folder: Path) -> dict[str, str]:
    def checksum(file: Path) -> str:
        content = file.read_bytes()
        text = file.suffix != ".safetensors"  # whose line ends Git may change
        return hashlib.sha256(content.replace(b"\r\n", b"\n") if text else content).hexdigest()

    files = (
        file for file in sorted(folder.rglob("*")) if file.is_file() and file.name != CHECKSUMS
    )
    return {file.relative_to(folder).as_posix(): checksum(file) for file in files}

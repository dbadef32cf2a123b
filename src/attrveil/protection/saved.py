"""A fitted protection: all that is needed to release new rows."""

import hashlib
import hmac
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from attrveil.core.files import read_json, write_json
from attrveil.core.storage import Part, load_part, save_part
from attrveil.core.target import NO_TARGET, SingleLabel, Target
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.errors import InputError
from attrveil.inputs.drift import Profile, unlike_columns
from attrveil.inputs.given import released_cells
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import Schema
from attrveil.inputs.source import ImageModel, Source
from attrveil.protection.paths import ENCODER

if TYPE_CHECKING:
    from attrveil.protection.stand_ins import StandIns

FORMAT_VERSION = 1  # of the checksums

MODEL, CHECKSUMS = "model", "checksums.json"
ROWS_SUM_MODULUS = 2**48


@dataclass(frozen=True, eq=False)
class Protection(Part):
    schema: Schema
    roles: Roles
    method: str
    encoder: Encoder  # with one release
    targets: tuple[str, ...]  # the names of the target's classes
    rows_sum: int | None = None  # by which `apply` knows the rows that `protect` was given
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each attribute
    key_digest: str | None = None
    image_size: int | None = None  # set if the folder has a pretrained model
    given_values: tuple[tuple[str, ...], ...] = ()  # that it was fitted for, by their index
    stand_ins: "StandIns | None" = None  # only for `match`
    caveats: tuple[str, ...] = ()  # what its figures do not cover
    profile: Profile | None = None

    @property
    def release(self) -> Release:
        [release] = self.encoder.releases.values()
        return release

    def given_cells(self, table: pd.DataFrame, decimal: str) -> dict[str, pd.Series]:
        """What is released of each given column, by its name in the table."""
        cells = {}
        for label in self.roles.released_given:
            known = [value[self.roles.given.index(label)] for value in self.given_values]
            cells[label.column_in(table)] = released_cells(table, label, decimal, known)
        return cells

    @property
    def target(self) -> Target:
        return SingleLabel(self.targets) if self.targets else NO_TARGET

    def drift_notes(self, counts: np.ndarray) -> list[str]:
        """A note if the rows with this `drift.tally` are unlike the fitted ones."""
        columns = unlike_columns(self.schema, self.profile, counts)
        cost = "A certificate is only for rows like those, so fit again on rows like these."
        if self.release.needs_attribute:
            cost = "The guarantee still holds, but the stand-ins resemble the fitted rows."
        note = f"These rows are unlike the fitted ones in {', '.join(columns)}. {cost}"
        return [note] if columns else []

    def draw(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.release.draw(self.encoder.features(x, rng), rng)

    def draw_keyed(self, x: np.ndarray, people: np.ndarray, key: bytes) -> np.ndarray:
        """All of a person's randomness comes from their id, so asking again reveals nothing new."""
        seeds = [int.from_bytes(hmac.digest(key, person.encode(), "sha256")) for person in people]
        uniform = np.array([[seed % 2**53 / 2**53] for seed in seeds])

        def draw(rows: slice, rng: np.random.Generator) -> np.ndarray:
            return self.release.draw_keyed(self.encoder.features(x[rows], rng), rng, uniform[rows])

        # If the generator is never used, no stage adds noise, and all rows can go through at once.
        rng = np.random.default_rng(0)
        unused = rng.bit_generator.state
        z = draw(slice(None), rng)
        if rng.bit_generator.state == unused:
            return z
        return np.concatenate(
            [draw(slice(i, i + 1), np.random.default_rng(seed)) for i, seed in enumerate(seeds)]
        )

    def output_table(self, z: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """The release and its prediction, as `apply` writes them."""
        scores = self.release.predict(z, rng)
        return pd.DataFrame(self.release.output_columns(z) | self.target.output_columns(scores))

    def save(self, folder: Path, model: Path | None) -> None:
        save_part(self, folder / ENCODER)
        if model:
            shutil.copytree(model, folder / ENCODER / MODEL)
        write_json(folder / ENCODER / CHECKSUMS, _checksums(folder / ENCODER), FORMAT_VERSION)

    @staticmethod
    def load(folder: Path) -> "Protection":
        if (folder / CHECKSUMS).exists():
            raise InputError(f"{folder} is only a part of a protection. Name {folder.parent}.")
        if not (folder / ENCODER).is_dir():
            raise InputError(
                f"{folder} holds no encoder. `attrveil protect` writes one if it succeeds."
            )
        expected = read_json(folder / ENCODER / CHECKSUMS, FORMAT_VERSION)
        # The manifest says first whether this attrveil is too old to judge the rest.
        loaded = load_part(folder / ENCODER)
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
        source.model = ImageModel(folder / ENCODER / MODEL, protection.image_size)
    return protection


def rows_sum(x: np.ndarray) -> int:
    """The sum of the rows' hashes, by which the same rows are known again in any order."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(x), index=False).to_numpy()
    return int(hashes.sum()) % ROWS_SUM_MODULUS


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file.name != CHECKSUMS:
            content = file.read_bytes()
            if file.suffix != ".safetensors":  # Git may change the line ends of text
                content = content.replace(b"\r\n", b"\n")
            checksums[file.relative_to(folder).as_posix()] = hashlib.sha256(content).hexdigest()
    return checksums

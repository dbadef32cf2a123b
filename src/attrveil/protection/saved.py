"""A fitted protection: all that is needed to release new rows."""

import hashlib
import hmac
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from attrveil.core.disk import read_json, write_json
from attrveil.core.storage import Part, load_part, save_part
from attrveil.core.target import NO_TARGET, Number, SingleLabel, Target
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.errors import InputError
from attrveil.inputs.drift import Profile, unlike_columns
from attrveil.inputs.given import released_cells
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import Schema
from attrveil.inputs.source import ImageModel, find_column
from attrveil.inputs.texts import TextModel, dimensions_of
from attrveil.inputs.values import distinct
from attrveil.protection import secret
from attrveil.protection.paths import ENCODER

if TYPE_CHECKING:
    from attrveil.protection.stand_ins import StandIns

FORMAT_VERSION = 1  # of the checksums

MODEL, CHECKSUMS = "model", "checksums.json"
ROWS_SUM_MODULUS = 2**48


@dataclass(frozen=True, eq=False)
class SavedProtection(Part):
    schema: Schema
    roles: Roles
    method: str
    encoder: Encoder  # with one release
    targets: tuple[str, ...]  # the names of the target's classes
    rows_sum: int | None = None  # by which `apply` knows the rows that `protect` was given
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each attribute
    key_digest: str | None = None
    image_size: int | None = None  # set if the folder has a model for images
    given_values: tuple[tuple[str, ...], ...] = ()  # that it was fitted for, by their index
    stand_ins: "StandIns | None" = None  # only for `match`
    caveats: tuple[str, ...] = ()  # what its figures do not cover
    profile: Profile | None = None
    target_ends: tuple[float, ...] = ()  # set if the target is a number
    own_units: bool = False  # the release is the features, and is written in the columns' units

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
        if self.target_ends:
            return Number(ends=self.target_ends)
        return SingleLabel(self.targets) if self.targets else NO_TARGET

    @property
    def expected_columns(self) -> list[str]:
        """The columns that a file must have. It has the texts, and not their embeddings."""
        names, texts = list(self.schema.places), self.roles.text
        embedded = {dimension for text in texts for dimension in dimensions_of(text, names)}
        return [name for name in (*names, *texts) if name not in embedded]

    def model_in(self, folder: Path, store: Path) -> ImageModel | TextModel | None:
        """The pretrained model that was saved with it. `store` is for unfinished embeddings."""
        if self.roles.text:
            return TextModel(folder / ENCODER / MODEL, store)
        return ImageModel(folder / ENCODER / MODEL, self.image_size) if self.image_size else None

    def own_key(self, path: Path) -> bytes:
        key = secret.read_key(path)
        if secret.key_digest(key) != self.key_digest:
            raise InputError(
                f"{path} is not this encoder's key. Another key would give everyone a second draw."
            )
        return key

    def refuse_needless(self, id: bool = False, key: bool = False) -> None:
        """Each argument says whether the user gave that option."""
        if (id and not self.roles.id) or (key and not self.key_digest):
            raise InputError("--id and --key need an encoder that protect made with --id")

    def steady_features(self, table: pd.DataFrame, x: np.ndarray) -> np.ndarray:
        """What rows are known again by. An embedding's last bits vary, so its text counts."""
        schema, hashes, dimensions = self.schema, [], []
        for name in self.roles.text:
            index, texts = distinct(table[find_column(table, name)])
            hashes.append(pd.util.hash_array(texts.to_numpy(object))[index] % 2**52)
            dimensions += [
                i for n in dimensions_of(name, list(schema.places)) for i in schema.places[n]
            ]
        return np.column_stack([np.delete(x, dimensions, axis=1), *hashes]) if hashes else x

    def sum_of(self, table: pd.DataFrame, x: np.ndarray) -> int:
        """The sum of the rows' hashes, by which the same rows are known again in any order."""
        hashes = pd.util.hash_pandas_object(
            pd.DataFrame(self.steady_features(table, x)), index=False
        )
        return int(hashes.to_numpy().sum()) % ROWS_SUM_MODULUS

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
        columns = self.release.output_columns(self.in_own_units(z))
        if self.own_units and not self.targets:
            columns = dict(zip(self.schema.feature_names, columns.values(), strict=True))
        return pd.DataFrame(columns | self.target.output_columns(scores))

    def in_own_units(self, z: np.ndarray) -> np.ndarray:
        return self.schema.in_own_units(z) if self.own_units else z

    def save(self, folder: Path, model: Path | None) -> None:
        save_part(self, folder / ENCODER)
        if model:
            shutil.copytree(model, folder / ENCODER / MODEL)
        write_json(folder / ENCODER / CHECKSUMS, _checksums(folder / ENCODER), FORMAT_VERSION)

    @staticmethod
    def load(folder: Path) -> "SavedProtection":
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
        if not isinstance(loaded, SavedProtection):
            raise InputError(f"{folder} was not written by `attrveil protect`")
        return loaded


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file.name != CHECKSUMS:
            content = file.read_bytes()
            if file.suffix != ".safetensors":  # Git may change the line ends of text
                content = content.replace(b"\r\n", b"\n")
            checksums[file.relative_to(folder).as_posix()] = hashlib.sha256(content).hexdigest()
    return checksums

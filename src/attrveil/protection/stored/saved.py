"""A fitted protection: all that is needed to release new rows."""

import hashlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.disk import read_json, write_json
from attrveil.core.storage import Part, load_part, save_part
from attrveil.core.target import NO_TARGET, Number, SingleLabel, Target
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.engine.fitted import FittedEncoder
from attrveil.errors import InputError
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of
from attrveil.inputs.drift import Drift, Profile, unlike_columns
from attrveil.inputs.embeddings import Embedder
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import CellCounts, Schema
from attrveil.notices import Notice, RefusalError, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch, Check
from attrveil.protection.stored.folder import CHECKSUMS, ENCODER
from attrveil.protection.stored.ledger import Ledger

FORMAT_VERSION = 1  # of the checksums
MODEL = "model"
ROWS_SUM_MODULUS = 2**48


class Released(NamedTuple):
    table: Table  # in the batch's order
    turns: np.ndarray  # if the rows are to be shuffled, secret numbers by which to sort them


@dataclass(frozen=True, eq=False)
class SavedProtection(Part):
    """Each kind of protection is a subclass, which says how it releases rows."""

    checks: ClassVar[tuple[Check, ...]]
    is_exact: ClassVar[bool]  # its promise holds for any population
    drift_notice: ClassVar[str]  # the kind that says what unlike rows mean for its promise

    schema: Schema
    roles: Roles
    method: str
    encoder: Encoder  # with one release
    targets: tuple[str, ...]  # the names of the target's classes
    rows_sum: int | None = None  # by which `apply` knows the rows that `protect` was given
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each attribute
    key_digest: str | None = None
    image_size: int | None = None  # set if the folder has a model for images
    pooling_only: bool = False  # of its model for texts
    given_values: tuple[tuple[str, ...], ...] = ()  # that it was fitted for, by their index
    caveats: tuple[Notice, ...] = ()
    profile: Profile | None = None
    target_ends: tuple[float, ...] = ()  # set if the target is a number
    own_units: bool = False  # the release is the features, and is written in the columns' units
    certified_advantage: float | None = None
    serial: str | None = None  # it differs from one fit to another
    coincidence: float | None = None  # the chance that two people have equal rows

    def needs_key(self, options: ApplyOptions) -> bool:
        raise NotImplementedError

    @property
    def needs_ledger(self) -> bool:
        raise NotImplementedError

    def refuse_options(self, options: ApplyOptions, as_array: bool) -> None:
        """Stop what this kind does not allow. `as_array` says that only vectors will be written."""
        raise NotImplementedError

    def batches(self, source: Source) -> Iterator[Table]:
        raise NotImplementedError

    def released(
        self, batch: Batch, ledger: Ledger | None, rng: np.random.Generator, notices: list[Notice]
    ) -> Released:
        raise NotImplementedError

    def about_fitted_rows(self) -> list[Notice]:
        """What it means to release the very rows that `protect` was given."""
        return []

    def cohort_to_audit(self, table: Table, roles: Roles, seed: int) -> Cohort:
        is_number = bool(roles.target and self.target_ends)
        return cohort_of(
            table, roles, AUDIT_SHARES, seed, is_number, any_number=self.is_exact, saved_roles=True
        )

    @property
    def release(self) -> Release:
        [release] = self.encoder.releases.values()
        return release

    @property
    def own_serial(self) -> str:
        return self.serial or f"{self.method} {self.rows_sum}"

    @property
    def promise(self) -> float | None:
        """The advantage that a release must not exceed, within each given value. None if any."""
        return 0 if self.is_exact else self.release.budget or self.certified_advantage

    @property
    def target(self) -> Target:
        if self.target_ends:
            return Number(ends=self.target_ends)
        return SingleLabel(self.targets) if self.targets else NO_TARGET

    @property
    def expected_columns(self) -> list[str]:
        """The columns that a file must have. It has the texts, and not their embeddings."""
        embedded = self.roles.dimensions_in(self.schema.places)
        return [name for name in (*self.schema.places, *self.roles.text) if name not in embedded]

    def embedder(self, folder: Path, store: Path) -> Embedder:
        """With the pretrained model that was saved in the protection's folder, if any."""
        return Embedder(
            folder / ENCODER / MODEL, store, self.roles.text, self.image_size, self.pooling_only
        )

    def steady_features(self, table: Table, x: np.ndarray) -> np.ndarray:
        """What rows are known again by. An embedding's last bits vary, so its text counts."""
        places = self.schema.places
        dimensions = [i for name in self.roles.dimensions_in(places) for i in places[name]]
        texts = [pd.util.hash_array(table.find(n).stripped.each) % 2**52 for n in self.roles.text]
        return np.column_stack([np.delete(x, dimensions, axis=1), *texts]) if texts else x

    def sum_of(self, table: Table, x: np.ndarray) -> int:
        """The sum of the rows' hashes, by which the same rows are known again in any order."""
        hashes = Table(pd.DataFrame(self.steady_features(table, x))).row_hashes()
        return int(hashes.sum()) % ROWS_SUM_MODULUS

    def fitted_to(self, cohort: Cohort, seed: int) -> FittedEncoder:
        """The encoder with new people to judge it, all of whom may certify."""
        return FittedEncoder(self.encoder, cohort.encode(self.schema), seed, cohort.training_people)

    def about_cells(self, counts: CellCounts) -> list[Notice]:
        return counts.notices()

    def drifts(self, counts: np.ndarray) -> list[Drift]:
        """The columns in which the rows with this `drift.tally` are unlike the fitted ones."""
        return unlike_columns(self.schema, self.profile, counts)

    def about_drift(self, drifts: list[Drift]) -> list[Notice]:
        columns = [drift.column for drift in drifts]
        return [notice(self.drift_notice, *columns, drifts=drifts)] if drifts else []

    def save(self, folder: Path, embedder: Embedder | None = None) -> None:
        save_part(self, folder / ENCODER)
        if embedder and embedder.has_model:
            shutil.copytree(embedder.folder, folder / ENCODER / MODEL)
        write_json(folder / ENCODER / CHECKSUMS, _checksums(folder / ENCODER), FORMAT_VERSION)

    @staticmethod
    def load(folder: Path) -> "SavedProtection":
        if (folder / CHECKSUMS).exists():
            raise InputError(f"{folder} is only a part of a protection. Name {folder.parent}.")
        if not (folder / ENCODER).is_dir():
            raise RefusalError("no_encoder", folder=folder)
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

"""A protection that releases each row by itself, as all do but `match`."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from attrveil.core.randomness import keyed_generator, stream
from attrveil.encoders.codes import Codes
from attrveil.errors import InputError
from attrveil.files.column import fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.notices import Notice, RefusalError
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.checks import draws
from attrveil.protection.recognition import Recognition
from attrveil.protection.stored.ledger import Ledger
from attrveil.protection.stored.saved import Released, SavedProtection

TEXT_ROWS, TRIAL_ROWS = 20_000, 500


@dataclass(frozen=True, eq=False)
class RowwiseProtection(SavedProtection):
    checks = draws.new_given_values, draws.copied_rows, draws.respelt_ids, draws.placeholder_ids
    is_exact = False
    drift_notice = "drift_voids_certificate"

    def needs_key(self, options: ApplyOptions) -> bool:
        return bool(self.roles.id)

    @cached_property
    def needs_ledger(self) -> bool:
        """With an id, the key makes each draw repeatable. Some releases draw nothing."""
        if self.roles.id:
            return False
        width = sum(column.width for column in self.schema.columns)
        x = stream(0).normal(size=(TRIAL_ROWS, width)).astype(np.float32)
        is_mixed = isinstance(self.release, Codes) and self.release.mixing > 0
        return is_mixed or not np.array_equal(self.draw(x, stream(1)), self.draw(x, stream(2)))

    def refuse_options(self, options: ApplyOptions, as_array: bool) -> None:
        if options.renew and not self.needs_ledger:
            raise RefusalError("nothing_to_renew", is_keyed=bool(self.roles.id))
        if as_array and not (self.own_units and not self.targets):
            raise InputError(".npy is only for a protection by match, or by leace with no target")
        declared = [*self.roles.keep, self.roles.id or ""]
        if unmeasured := [name for name in options.keep if fold(name) not in map(fold, declared)]:
            raise RefusalError("not_declared", unmeasured[0], by="keep")

    def batches(self, source: Source) -> Iterator[Table]:
        for chunk in source.chunks(self.expected_columns, self.schema.notation):
            size = TEXT_ROWS if self.roles.text else len(chunk)  # embedding makes a chunk grow
            for start in range(0, len(chunk), size):
                yield chunk.take(slice(start, start + size)) if size < len(chunk) else chunk

    def released(
        self, batch: Batch, ledger: Ledger | None, rng: np.random.Generator, notices: list[Notice]
    ) -> Released:
        if batch.key and batch.people is not None:
            z = self._draw_keyed(batch.x, batch.people, batch.key)
        elif ledger:  # the same rows, in any order, get the same draws
            salt = Recognition(self, batch, ledger, notices).salt(
                batch.row_digests, is_stored=False
            )
            rng = keyed_generator(salt)
            order = np.argsort(batch.row_digests, kind="stable")
            z = self.release.draw(self.encoder.sampled_features(batch.x[order], rng), rng)
            z = z[np.argsort(order)]
        else:
            z = self.draw(batch.x, rng)
        columns = self.release.output_columns(self.in_own_units(z))
        if self.own_units and not self.targets:
            columns = dict(zip(self.schema.feature_names, columns.values(), strict=True))
        columns |= self.target.output_columns(self.release.predict(z, rng))
        given = [column.name for column in batch.given]
        kept = [column for column in batch.kept_as_written if column.name not in given]
        turns = rng.random(len(z) if batch.options.shuffle else 0)
        return Released(Table.of([*kept, *batch.given], pd.DataFrame(columns)), turns)

    def draw(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.release.draw(self.encoder.features(x, rng), rng)

    def in_own_units(self, z: np.ndarray) -> np.ndarray:
        return self.schema.in_own_units(z) if self.own_units else z

    def _draw_keyed(self, x: np.ndarray, people: np.ndarray, key: bytes) -> np.ndarray:
        """All of a person's randomness comes from their id, so asking again reveals nothing new."""
        seeds = [hmac.digest(key, person.encode(), "sha256") for person in people]
        uniform = np.array([[int.from_bytes(seed) % 2**53 / 2**53] for seed in seeds])

        def draw(rows: slice, rng: np.random.Generator) -> np.ndarray:
            return self.release.draw_keyed(self.encoder.features(x[rows], rng), rng, uniform[rows])

        # If the generator is never used, no stage adds noise, and all rows can go through at once.
        rng = np.random.default_rng(0)
        unused = rng.bit_generator.state
        z = draw(slice(None), rng)
        if rng.bit_generator.state == unused:
            return z
        return np.concatenate(
            [draw(slice(i, i + 1), keyed_generator(seed)) for i, seed in enumerate(seeds)]
        )

"""A protection by `match`, which releases a whole batch at once."""

import hashlib
import hmac
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.encoders.assignment import UNMATCHED
from attrveil.files.column import Column, fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.roles import Roles
from attrveil.notices import Notice, RefusalError, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.checks import classes
from attrveil.protection.match.class_sizes import USELESS, class_sizes, small_classes
from attrveil.protection.stored.saved import Released, SavedProtection

log = logging.getLogger(__name__)


class StandIns(NamedTuple):
    columns: list[Column]
    scores: np.ndarray  # of the target


def _matched_together(batch: Batch) -> list[RowClasses]:
    """The guarantee must hold for the given cells exactly as they are written."""
    written = [pd.factorize(c.cells, sort=True, use_na_sentinel=False) for c in batch.given]
    given = [
        RowClasses(index, ["" if pd.isna(v) else str(v) for v in values])
        for index, values in written
    ]
    return [*(found.with_missing_class() for found in batch.attributes.values()), *given]


def _poor_likenesses(batch: Batch) -> Iterator[Notice]:
    rows = np.flatnonzero(np.all([own.of_row >= 0 for own in batch.attributes.values()], axis=0))
    names, sizes = class_sizes([own.take(rows) for own in _matched_together(batch)])
    if (poorly_served := sizes[sizes < USELESS].sum()) > sizes.sum() / 2:
        raise RefusalError(
            "batch_too_small", people=poorly_served, batch=sizes.sum(), fewest=USELESS
        )
    if small := small_classes(names, sizes):
        yield notice("poor_likenesses", classes=small)


@dataclass(frozen=True, eq=False)
class MatchProtection(SavedProtection):
    checks = classes.missing_classes, classes.repeated_people, _poor_likenesses
    is_exact = True

    @property
    def constant_columns(self) -> tuple[str, ...]:
        """Those that had one value, or none, in all the fitted rows."""
        raise NotImplementedError

    def contents(self, batch: Batch) -> pd.DataFrame:
        """All that matching sees of each row, as it is on any machine."""
        raise NotImplementedError

    def matched(
        self,
        batch: Batch,
        classes: np.ndarray,
        order: np.ndarray,
        rng: np.random.Generator,
        notices: list[Notice],
    ) -> StandIns:
        """The work is done in this `order` of the rows, and the result is in the batch's own."""
        raise NotImplementedError

    def needs_key(self, options: ApplyOptions) -> bool:
        return options.seed is None

    def refuse_options(self, options: ApplyOptions, as_array: bool) -> None:
        id = fold(options.id or self.roles.id or "")
        if unmeasured := [name for name in options.keep if fold(name) != id]:
            raise RefusalError("not_declared", unmeasured[0], by="given")

    def batches(self, source: Source) -> Iterator[Table]:
        expected = [*self.expected_columns, *(label.column for label in self.roles.sensitive)]
        yield source.read(expected, self.schema.notation)

    def released(self, batch: Batch, rng: np.random.Generator, notices: list[Notice]) -> Released:
        """The user's own columns in their order, then the prediction if there is a target."""
        table, classes = batch.table, Combinations.of(_matched_together(batch)).of_row
        log.info("Matching %s people", f"{len(table):,}")
        # Nobody can be matched within a class that is not known, but any draw is safe for them.
        classes[np.any([own.of_row < 0 for own in batch.attributes.values()], axis=0)] = UNMATCHED
        seed = batch.options.seed
        secret = batch.key if batch.key and seed is None else str(seed).encode()
        by_content, rng = self._generator(batch, secret)
        stand_ins, scores = self.matched(batch, classes, by_content, rng, notices)

        constants = [table[n] for n in table if fold(n) in map(fold, self.constant_columns)]
        # A column that is the same for everyone says nothing about anyone.
        unchanged = [column for column in constants if len(column.written.texts) == 1]
        by_name = {
            c.name: c for c in (*stand_ins, *batch.kept_as_written, *unchanged, *batch.given)
        }
        predictions = pd.DataFrame(self.target.output_columns(scores), range(len(table)))
        released = Table.of([by_name[name] for name in table if name in by_name], predictions)

        withheld = {
            fold(name) for name in (*(one.column for one in self.roles.labels), *self.roles.drop)
        }
        if others := [name for name in table if name not in by_name and fold(name) not in withheld]:
            has_id = bool(batch.ids and batch.ids.name in others)
            notices.append(notice("no_stand_ins", *others[:20], has_id=has_id))
        if batch.ids and batch.kept and not batch.options.pseudonyms:
            notices.append(notice("id_outside_guarantee", batch.ids.name))
        return Released(released, np.argsort(by_content[rng.permutation(len(table))]))

    def about_fitted_rows(self) -> list[Notice]:
        return [notice("fitted_rows_predicted")] if self.targets else []

    def cohort_to_audit(self, table: Table, roles: Roles, seed: int) -> Cohort:
        # The audit would match by another attribute, which `apply` does not do, and so flatter it.
        ours, theirs = (
            [(one.name, one.pools, one.left_out) for one in r.sensitive]
            for r in (self.roles, roles)
        )
        if ours != theirs:
            raise RefusalError("match_hides_its_own")
        roles = replace(roles, sensitive=self.roles.sensitive)
        is_number = bool(roles.target and self.target_ends)
        return cohort_of(
            table, roles, AUDIT_SHARES, seed, is_number, any_number=True, saved_roles=True
        )

    def _generator(self, batch: Batch, secret: bytes) -> tuple[np.ndarray, np.random.Generator]:
        """An order of the rows, and a generator, that depend only on the secret and the batch.

        Releasing the same people again, in any order, thus gives each the same stand-in, and not a
        second draw.
        """
        contents = self.contents(batch).assign(w=batch.strata)
        for name, found in batch.attributes.items():
            found = found.with_missing_class()
            keys = np.array(list(map(fold, found.names)), object)
            contents[f"class of {name}"] = keys[found.of_row]
        if batch.people is not None:
            contents["id"] = batch.people
        hashes = Table(contents).row_hashes()
        by_content = np.argsort(hashes, kind="stable")
        digest = hashlib.sha256(hashes[by_content].astype("<u8").tobytes()).digest()
        seed = int.from_bytes(hmac.digest(secret, digest, "sha256"))
        return by_content, np.random.default_rng(seed)

"""A protection by `match`, which releases a whole batch at once."""

import hashlib
import hmac
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.encoders.assignment import NO_POOLS, UNMATCHED, Pools
from attrveil.files.column import Column, fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.inputs.cohort import AUDIT_SHARES, Cohort, cohort_of
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.roles import Roles
from attrveil.methods.match.method import POOL_SIZE
from attrveil.notices import Notice, RefusalError, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.checks import classes, draws
from attrveil.protection.gate.verdict import judge_stream
from attrveil.protection.match.class_sizes import USELESS, class_sizes, small_classes
from attrveil.protection.match.pools import join_pools, pool_names
from attrveil.protection.match.stand_ins import Layout, StandIns, entries_of, stand_ins_in
from attrveil.protection.recognition import refuse_known_rows, salt_for
from attrveil.protection.stored.ledger import Entry, Ledger
from attrveil.protection.stored.saved import Released, SavedProtection

log = logging.getLogger(__name__)


SMALL_BATCH = 200  # fewer newcomers are matched in the pools
RECENT, STREAM_CHECKS = 3000, 200  # so many of those are attacked, after every so many


class Newcomers(NamedTuple):
    """People who are to get their stand-ins."""

    batch: Batch
    classes: np.ndarray  # within which they are matched
    order: np.ndarray  # in which the work is done, so that the file's own has no say
    pools: Callable[[], Pools]  # to be called once, if the saved generator is used
    rng: np.random.Generator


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
    checks = classes.missing_classes, classes.repeated_people, draws.respelt_ids
    is_exact = True

    pool_size: int = POOL_SIZE

    @property
    def constant_columns(self) -> Mapping[str, str | None]:
        """Those that had one value, or none, in all the fitted rows; with it, if that is stored."""
        raise NotImplementedError

    @property
    def vector_columns(self) -> list[str]:
        """Those whose stand-ins are the means of groups."""
        raise NotImplementedError

    def contents(self, batch: Batch) -> pd.DataFrame:
        """All that matching sees of each row, as it is on any machine."""
        raise NotImplementedError

    def points_of(self, table: Table, x: np.ndarray) -> np.ndarray:
        """Where the rows lie in the space in which the saved generator's draws are matched."""
        raise NotImplementedError

    def matched(self, task: Newcomers, notices: list[Notice]) -> StandIns:
        """In the order of the newcomers' batch."""
        raise NotImplementedError

    @cached_property
    def layout(self) -> Layout:
        vectors = self.vector_columns
        return Layout(
            [fold(label.name) for label in self.roles.sensitive],
            [fold(label.name) for label in self.roles.given],
            [name for name in self.schema.places if name not in vectors],
            vectors,
            list(self.target.output_columns(np.empty((0, self.target.width)))),
        )

    @property
    def needs_ledger(self) -> bool:
        return True

    def needs_key(self, options: ApplyOptions) -> bool:
        return options.seed is None

    def refuse_options(self, options: ApplyOptions, as_array: bool) -> None:
        id = fold(options.id or self.roles.id or "")
        if unmeasured := [name for name in options.keep if fold(name) != id]:
            raise RefusalError("not_declared", unmeasured[0], by="given")

    def batches(self, source: Source) -> Iterator[Table]:
        expected = [*self.expected_columns, *(label.column for label in self.roles.sensitive)]
        yield source.read(expected, self.schema.notation)

    def released(
        self, batch: Batch, ledger: Ledger | None, rng: np.random.Generator, notices: list[Notice]
    ) -> Released:
        """The user's own columns in their order, then the prediction if there is a target."""
        assert ledger
        table, seed = batch.table, batch.options.seed
        secret = batch.key if batch.key and seed is None else str(seed).encode()
        hashes = self._hashes(batch)
        people = self._people(batch, hashes, secret, ledger)
        entries = ledger.entries(people)
        if batch.people is not None and not batch.options.renew:
            notices += _about_known(batch, people, entries)
        new = np.flatnonzero([batch.options.renew or person not in entries for person in people])
        by_content, rng = _generator(hashes, secret)
        if len(new):
            if batch.people is not None and not batch.options.renew:
                refuse_known_rows(self, batch.take(new), ledger)
            # A batch with no history is drawn from its contents, and so as earlier formats drew it.
            is_plain = (
                len(new) == len(people)
                and not batch.options.renew
                and (len(new) >= SMALL_BATCH or seed is not None)
            )
            rng = rng if is_plain else np.random.default_rng()
            names = [people[row] for row in new]
            entries |= self._draw(
                batch.take(new), names, np.argsort(hashes[new], kind="stable"), ledger, rng, notices
            )
        stand_ins = stand_ins_in([entries[person] for person in people], self.layout, ledger)

        columns = *stand_ins.columns(table, self.schema), *batch.kept_as_written, *batch.given
        by_name = {column.name: column for column in (*self._unchanged(table), *columns)}
        predictions = stand_ins.predictions.reset_index(drop=True)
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

    def _hashes(self, batch: Batch) -> np.ndarray:
        contents = self.contents(batch).assign(w=batch.strata)
        for name, found in batch.attributes.items():
            found = found.with_missing_class()
            keys = np.array(list(map(fold, found.names)), object)
            contents[f"class of {name}"] = keys[found.of_row]
        if batch.people is not None:
            contents["id"] = batch.people
        return Table(contents).row_hashes()

    def _people(self, batch: Batch, hashes: np.ndarray, secret: bytes, ledger: Ledger) -> list[str]:
        """What the ledger calls each person: by their id, or else by their place in this batch."""
        if batch.people is not None:
            return ledger_names(batch.people, secret)
        marks = [
            pd.util.hash_array(
                np.array(["", *map(fold, own.names)], object)[own.of_row.clip(-1) + 1]
            )
            for own in batch.attributes.values()
        ]
        contents = batch.row_digests + np.sum(marks, axis=0, dtype=np.uint64).view(np.int64)
        salt = salt_for(self, batch, contents, ledger, is_stored=True)
        return ledger_names(np.argsort(np.lexsort((hashes, contents))).astype(str), salt)

    def _draw(
        self,
        batch: Batch,
        people: list[str],
        order: np.ndarray,
        ledger: Ledger,
        rng: np.random.Generator,
        notices: list[Notice],
    ) -> dict[str, Entry]:
        """Match the batch, whose people are all new, and enter them in the ledger."""
        log.info("Matching %s people", f"{len(people):,}")
        classes = Combinations.of(_matched_together(batch)).of_row
        # Nobody can be matched within a class that is not known, but any draw is safe for them.
        classes[(batch.class_places < 0).any(axis=1)] = UNMATCHED

        is_due: list[bool] = []

        def pools() -> Pools:
            if len(people) >= SMALL_BATCH:
                return NO_POOLS
            names = pool_names(batch.class_places, self.classes, batch.given_values)
            pooled = [
                (person, *own)
                for person, own, one in zip(people, names, classes, strict=True)
                if one != UNMATCHED
            ]
            total = ledger.add_recent(self.own_serial, pooled, RECENT)
            is_due.append(total % STREAM_CHECKS < len(pooled))
            points = self.points_of(batch.table, batch.x)
            return join_pools(points, classes, names, self.pool_size, self.own_serial, ledger, rng)

        if len(people) >= SMALL_BATCH:
            notices += _poor_likenesses(batch)
        stand_ins = self.matched(Newcomers(batch, classes, order, pools, rng), notices)
        entries = dict(
            zip(people, entries_of(stand_ins, self.layout, batch.row_digests, ledger), strict=True)
        )
        ledger.add_entries(entries)
        if any(is_due):
            notices += self._about_stream(ledger)
        return entries

    def _about_stream(self, ledger: Ledger) -> Iterator[Notice]:
        """Attack the latest people who were matched in the pools, these among them."""
        people, classes, given = zip(*ledger.recent(self.own_serial), strict=True)
        entries = ledger.entries(people)
        stand_ins = stand_ins_in([entries[person] for person in people], self.layout, ledger)
        cells = pd.concat([stand_ins.predictions, stand_ins.cells, stand_ins.vectors], axis=1)
        return judge_stream(cells, classes, given, [label.name for label in self.roles.sensitive])

    def _unchanged(self, table: Table) -> Iterator[Column]:
        """A column that is the same for everyone says nothing about anyone."""
        constants = {fold(name): value for name, value in self.constant_columns.items()}
        for column in (table[name] for name in table if fold(name) in constants):
            texts = column.stripped.texts.tolist()
            is_usual = texts[0] in ("", constants[fold(column.name)])
            if len(column.written.texts) == 1 and (is_usual or len(table) >= USELESS):
                yield column


def ledger_names(people: Iterable[str], key: bytes) -> list[str]:
    # No id can be this, as it is no UTF-8, so these digests say nothing of any other.
    own_key = hmac.digest(key, b"\xffledger", "sha256")
    return [hmac.digest(own_key, person.encode(), "sha256")[:16].hex() for person in people]


def _about_known(batch: Batch, people: list[str], entries: dict[str, Entry]) -> Iterator[Notice]:
    pairs = zip(people, batch.row_digests.tolist(), strict=True)
    changed = sum(person in entries and entries[person].row != row for person, row in pairs)
    if len(people) > 1 or changed:
        yield notice(
            "people_known", new=len(people) - len(entries), known=len(entries), changed=changed
        )


def _generator(hashes: np.ndarray, secret: bytes) -> tuple[np.ndarray, np.random.Generator]:
    """An order of the rows, and a generator, that depend only on the secret and the batch."""
    by_content = np.argsort(hashes, kind="stable")
    digest = hashlib.sha256(hashes[by_content].astype("<u8").tobytes()).digest()
    return by_content, np.random.default_rng(int.from_bytes(hmac.digest(secret, digest, "sha256")))

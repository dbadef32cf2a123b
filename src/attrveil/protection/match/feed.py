"""Each person's stand-in: the one that the ledger has for them, or else a new one."""

import hashlib
import hmac
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from attrveil.core.randomness import keyed_generator
from attrveil.encoders.assignment import NO_POOLS, UNMATCHED, Pools
from attrveil.files.column import fold
from attrveil.files.table import Table
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.people import ledger_names
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch
from attrveil.protection.gate.verdict import judge_stream
from attrveil.protection.match.class_sizes import USELESS, class_sizes, small_classes
from attrveil.protection.match.matcher import Matcher, Newcomers
from attrveil.protection.match.pools import join_pools, pool_names
from attrveil.protection.match.stand_ins import StandInLayout, StandIns, entries_of, stand_ins_in
from attrveil.protection.recognition import Recognition
from attrveil.protection.stored.ledger import Entry, Ledger

log = logging.getLogger(__name__)

SMALL_BATCH = 200  # fewer newcomers are matched in the pools
RECENT, STREAM_CHECKS = 3000, 200  # so many of those are attacked, after every so many


@dataclass
class Feed:
    """One batch, while it has the ledger to itself."""

    protection: Matcher
    batch: Batch
    ledger: Ledger
    notices: list[Notice]
    _is_stream_due: bool = False

    def stand_ins(self) -> tuple[StandIns, np.ndarray]:
        """With a secret order of the rows, which depends only on the key and the batch."""
        batch, ledger, options = self.batch, self.ledger, self.batch.options
        people, rng = self._people(), self._generator(b"")
        entries = ledger.entries(people)
        new = np.flatnonzero([options.renew or person not in entries for person in people])
        if batch.people is not None and not options.renew:
            self.notices += _about_known(batch, people, entries, self.protection.layout)
        if len(new):
            newcomers = batch.take(new)
            if batch.people is not None:
                Recognition(self.protection, newcomers, ledger, self.notices).enter_rows()
            is_alone = self._is_matched_alone(newcomers)
            # A whole batch is drawn from its contents, so that one which an earlier format released
            # is not drawn twice. An arrival at a pool needs draws that nobody has had.
            is_whole = len(new) == len(people) and (is_alone or options.seed is not None)
            own = rng if is_whole and not options.renew else np.random.default_rng()
            names, order = (
                [people[row] for row in new],
                np.argsort(self._hashes[new], kind="stable"),
            )
            entries |= self._draw(newcomers, names, order, is_alone, own)
        if self._is_stream_due:
            self.notices += self._about_stream()
        # Format 2 shuffled with what its draws had left of their generator.
        rng = self._generator(b"order") if self.protection.serial else rng
        order = np.argsort(self._hashes, kind="stable")[rng.permutation(len(people))]
        found = [entries[person] for person in people]
        return stand_ins_in(found, self.protection.layout, ledger), order

    @cached_property
    def _secret(self) -> bytes:
        key, seed = self.batch.key, self.batch.options.seed
        return key if key and seed is None else str(seed).encode()

    @cached_property
    def _hashes(self) -> np.ndarray:
        batch = self.batch
        contents = self.protection.contents(batch).assign(w=batch.strata)
        for name, keys in self._class_keys.items():
            contents[f"class of {name}"] = keys
        if batch.people is not None:
            contents["id"] = batch.people
        return Table(contents).row_hashes()

    @cached_property
    def _class_keys(self) -> dict[str, np.ndarray]:
        found = {name: own.with_missing_class() for name, own in self.batch.attributes.items()}
        return {
            name: np.array([*map(fold, own.names)], object)[own.of_row]
            for name, own in found.items()
        }

    def _generator(self, purpose: bytes) -> np.random.Generator:
        digest = hashlib.sha256(np.sort(self._hashes).astype("<u8").tobytes()).digest()
        return keyed_generator(hmac.digest(self._secret, digest + purpose, "sha256"))

    def _people(self) -> list[str]:
        """What the ledger calls each person: by their id, or else by their place in this batch."""
        if self.batch.people is not None:
            return ledger_names(self.batch.people, self._secret)
        classes = np.sum(list(map(pd.util.hash_array, self._class_keys.values())), axis=0)
        contents = self.batch.row_digests + classes.view(np.int64)
        salt = Recognition(self.protection, self.batch, self.ledger, self.notices).salt(
            contents, True
        )
        return ledger_names(np.argsort(np.lexsort((self._hashes, contents))).astype(str), salt)

    def _is_matched_alone(self, batch: Batch) -> bool:
        """Format 2 had no pools, and matched any batch alone that was of use."""
        if len(batch.x) < SMALL_BATCH and self.protection.serial:
            return False
        rows = np.flatnonzero((batch.class_places >= 0).all(axis=1))
        if not len(rows):
            return False
        names, sizes = class_sizes([own.take(rows) for own in _matched_together(batch)])
        if (poorly_served := sizes[sizes < USELESS].sum()) > sizes.sum() / 2:
            if len(batch.x) < SMALL_BATCH:
                return False
            raise RefusalError(
                "batch_too_small", people=poorly_served, batch=sizes.sum(), fewest=USELESS
            )
        if small := small_classes(names, sizes):
            self.notices.append(notice("poor_likenesses", classes=small))
        return True

    def _draw(
        self,
        batch: Batch,
        people: list[str],
        order: np.ndarray,
        is_alone: bool,
        rng: np.random.Generator,
    ) -> dict[str, Entry]:
        """Match the batch, whose people are all new, and enter them in the ledger."""
        log.info("Matching %s people", f"{len(people):,}")
        classes = Combinations.of(_matched_together(batch)).of_row
        # Nobody can be matched within a class that is not known, but any draw is safe for them.
        classes[(batch.class_places < 0).any(axis=1)] = UNMATCHED

        def pools() -> Pools:
            return NO_POOLS if is_alone else self._join_pools(batch, people, classes, rng)

        drawn = self.protection.matched(Newcomers(batch, classes, order, pools, rng), self.notices)
        entries = entries_of(drawn, self.protection.layout, batch.row_digests, self.ledger)
        self.ledger.add_entries(by_person := dict(zip(people, entries, strict=True)))
        return by_person

    def _join_pools(
        self, batch: Batch, people: list[str], classes: np.ndarray, rng: np.random.Generator
    ) -> Pools:
        protection, serial = self.protection, self.protection.own_serial
        names = pool_names(batch.class_places, protection.classes, batch.given_values)
        pooled = [(people[row], *names[row]) for row in np.flatnonzero(classes != UNMATCHED)]
        total = self.ledger.add_recent(serial, pooled, RECENT)
        self._is_stream_due = total % STREAM_CHECKS < len(pooled)
        points = protection.points_of(batch.table, batch.x)
        return join_pools(points, classes, names, protection.pool_size, serial, self.ledger, rng)

    def _about_stream(self) -> Iterator[Notice]:
        """Attack the latest people who were matched in the pools, these among them."""
        protection, ledger = self.protection, self.ledger
        people, classes, given = zip(*ledger.recent(protection.own_serial), strict=True)
        entries = ledger.entries(people)
        drawn = stand_ins_in([entries[person] for person in people], protection.layout, ledger)
        cells = pd.concat([drawn.predictions, drawn.cells, drawn.vectors], axis=1)
        return judge_stream(cells, classes, given, [one.name for one in protection.roles.sensitive])


def _matched_together(batch: Batch) -> list[RowClasses]:
    """The guarantee must hold for the given cells exactly as they are written."""
    written = [pd.factorize(c.cells, sort=True, use_na_sentinel=False) for c in batch.given]
    given = [
        RowClasses(index, ["" if pd.isna(v) else str(v) for v in values])
        for index, values in written
    ]
    return [*(found.with_missing_class() for found in batch.attributes.values()), *given]


def _about_known(
    batch: Batch, people: list[str], entries: dict[str, Entry], layout: StandInLayout
) -> Iterator[Notice]:
    pairs = zip(people, batch.row_digests.tolist(), strict=True)
    # A digest of other columns, from an earlier fit, cannot be compared.
    name = layout.name
    compared = {person: entry.row for person, entry in entries.items() if entry.layout == name}
    changed = sum(compared.get(person, row) != row for person, row in pairs)
    if len(people) > 1 or changed:
        yield notice(
            "people_known", new=len(people) - len(entries), known=len(entries), changed=changed
        )

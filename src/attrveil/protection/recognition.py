"""Knowing rows again without ids, so that their people do not silently get a second draw."""

import hashlib
import secrets
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from attrveil.certificates.intervals import upper_limit
from attrveil.inputs.digests import equal_pairs
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch
from attrveil.protection.stored.ledger import Ledger
from attrveil.protection.stored.saved import SavedProtection

# Rows are taken for earlier people's if other people would give them with less than this chance:
LIKELY_THE_SAME = 0.05  # a whole batch, which then gets its earlier release; others get a note
SURELY_THE_SAME = 1e-4  # a part of one, which is stopped
SAFETY = 3  # new people's rows may agree so much more often than the fitted ones did


@dataclass(frozen=True)
class Recognition:
    protection: SavedProtection
    batch: Batch
    ledger: Ledger
    notices: list[Notice]

    def salt(self, contents: np.ndarray, is_stored: bool) -> bytes:
        """The secret from which the batch is drawn: the earlier one, if this very batch has been.

        Args:
            contents: a digest of all that the draw sees of each row.
            is_stored: the ledger keeps the release itself, which thus outlasts a new fit.
        """
        name = hashlib.sha256(np.sort(contents).astype("<i8").tobytes()).hexdigest()
        earlier, serial = self.ledger.batch(name), self.protection.own_serial
        if earlier and not self.batch.options.renew:
            # People with equal rows need independent noise, so a batch that others may give is new.
            rows, batches = len(contents), self.ledger.totals()[0]
            if (
                min(batches * self._coincidence**rows, self._chance_of_a_known_row**rows)
                < LIKELY_THE_SAME
            ):
                if is_stored or earlier[1] == serial:
                    return earlier[0]
                raise self._refusal(np.ones(rows, bool))
        self.enter_rows(is_doubtful=bool(earlier))
        self.ledger.add_batch(name, salt := secrets.token_bytes(32), serial)
        return salt

    def enter_rows(self, is_doubtful: bool = False) -> None:
        """Unless more of them were released before than coincidence explains."""
        digests, have_ids, renew = (
            self.batch.row_digests,
            bool(self.batch.ids),
            self.batch.options.renew,
        )
        if not renew and (known := self.ledger.are_known(digests, have_ids)).any():
            chance = bdtrc(known.sum() - 1, len(known), self._chance_of_a_known_row)
            if chance < SURELY_THE_SAME:
                raise self._refusal(known)
            # Where most rows are expected to be known, a repeat cannot show.
            if chance < LIKELY_THE_SAME or is_doubtful or known.mean() > 0.5:
                self.notices.append(notice("rows_seen_before", rows=known.sum()))
        self.ledger.add_rows(digests, have_ids, are_new_people=not renew)

    def _refusal(self, known: np.ndarray) -> RefusalError:
        first, has_id = self.batch.table.row_numbers[known][:5], bool(self.batch.ids)
        return RefusalError("people_were_released", rows=known.sum(), first=first, has_id=has_id)

    @property
    def _chance_of_a_known_row(self) -> float:
        """For a new person. Nor is it above the share of the earlier ones who shared their row."""
        _, people, rows = self.ledger.totals()
        shared = 2 * float(upper_limit(people - rows, people, 0.01))
        return min(1, shared, SAFETY * rows * self._coincidence)

    @property
    def _coincidence(self) -> float:
        """The chance that two people have equal rows. An earlier format has only the batch."""
        rows, equal = len(self.batch.x), equal_pairs(self.batch.row_digests)
        pairs = max(1, rows * (rows - 1) // 2)
        if self.protection.coincidence is None:
            return min(1, (equal + 1) / pairs)
        return max(self.protection.coincidence, (equal - 2 * np.sqrt(equal)) / pairs)

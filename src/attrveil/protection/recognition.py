"""Knowing a batch again without ids, so that its people do not silently get a second draw."""

import hashlib
import secrets

import numpy as np
from scipy.special import bdtrc

from attrveil.inputs.digests import equal_pairs
from attrveil.notices import RefusalError
from attrveil.protection.batch import Batch
from attrveil.protection.stored.ledger import Ledger
from attrveil.protection.stored.saved import SavedProtection

UNLIKELY = 0.01  # the chance that other people give the very same batch
FALSE_ALARMS = 1e-4
SAFETY = 3  # new people's rows may agree so much more often than the fitted ones did


def salt_for(
    protection: SavedProtection, batch: Batch, contents: np.ndarray, ledger: Ledger, is_stored: bool
) -> bytes:
    """The secret from which the batch is drawn: the earlier one, if this very batch has been.

    Args:
        contents: a digest of all that the draw sees of each row.
        is_stored: the ledger keeps the release itself, which thus outlasts a new fit.
    """
    name = hashlib.sha256(np.sort(contents).astype("<i8").tobytes()).hexdigest()
    earlier, (batches, _) = ledger.batch(name), ledger.totals()
    if not batch.options.renew:
        # People with equal rows need independent noise, so a batch that others could give is new.
        if earlier and batches * _coincidence(protection, batch) ** len(contents) < UNLIKELY:
            if is_stored or earlier[1] == protection.own_serial:
                return earlier[0]
            raise RefusalError("people_were_released", rows=len(contents), has_id=False)
        refuse_known_rows(protection, batch, ledger)
    salt = secrets.token_bytes(32)
    ledger.add_batch(name, salt, protection.own_serial, batch.row_digests)
    return salt


def refuse_known_rows(protection: SavedProtection, batch: Batch, ledger: Ledger) -> None:
    """Stop if more of the rows were released without ids than coincidence explains."""
    _, rows = ledger.totals()
    if known := rows and ledger.count_known(batch.row_digests):
        chance = min(1, SAFETY * rows * _coincidence(protection, batch))
        if bdtrc(known - 1, len(batch.x), chance) < FALSE_ALARMS:
            raise RefusalError("people_were_released", rows=known, has_id=bool(batch.ids))


def _coincidence(protection: SavedProtection, batch: Batch) -> float:
    """The chance that two people have equal rows. An earlier format has only the batch to go by."""
    pairs, equal = len(batch.x) * (len(batch.x) - 1) // 2, equal_pairs(batch.row_digests)
    if protection.coincidence is None:
        return min(1, (equal + 1) / max(1, pairs))
    return max(protection.coincidence, (equal - 2 * np.sqrt(equal)) / max(1, pairs))

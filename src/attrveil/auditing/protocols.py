"""How many of a user's rows are fitted on and attacked. The first rows are a random sample."""

from attrveil.core.dataset import RowLimits
from attrveil.evaluation.protocol import Protocol

MOST_FITTED_ROWS: RowLimits = (200_000, 50_000, None)
MOST_ATTACKED_ROWS: RowLimits = (60_000, 20_000, 100_000)


class OwnDataProtocol(Protocol):
    most_attacked_rows = MOST_ATTACKED_ROWS


class UnprotectedProtocol(OwnDataProtocol):
    fresh_rows = False


PROTOCOL, NO_ENCODER = OwnDataProtocol(), UnprotectedProtocol()

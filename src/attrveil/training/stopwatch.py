"""How long epochs take, from which the cost of a longer run is estimated."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

clock = time.perf_counter
_newest_epochs: dict[object, float] = {}  # seconds, by training


@contextmanager
def timed_epoch(training: object) -> Iterator[None]:
    start = clock()
    yield
    _newest_epochs[training] = clock() - start


def epoch_seconds() -> float:
    """The time for one more epoch of every training since the last call."""
    return sum(_newest_epochs.pop(training) for training in list(_newest_epochs))

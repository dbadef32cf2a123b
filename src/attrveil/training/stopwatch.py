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


@contextmanager
def uncounted() -> Iterator[None]:
    """For a training that takes no longer in a longer run."""
    before = set(_newest_epochs)
    yield
    for training in _newest_epochs.keys() - before:
        del _newest_epochs[training]


def epoch_seconds() -> float:
    """The time for one more epoch of every training since the last call."""
    return sum(_newest_epochs.pop(training) for training in list(_newest_epochs))

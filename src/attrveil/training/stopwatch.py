"""How long this process's epochs have taken, from which the cost of a longer run is estimated."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_newest_epochs: dict[object, float] = {}  # seconds, by training


@contextmanager
def timed_epoch(training: object) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _newest_epochs[training] = time.perf_counter() - start


def epoch_seconds() -> float:
    """The time for one more epoch of every training so far."""
    return sum(_newest_epochs.values())

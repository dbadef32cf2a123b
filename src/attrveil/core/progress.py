"""Showing what attrveil logs as one bar, for someone who is watching."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

SECONDS_BETWEEN_COUNTS = 15  # in a log


def counted(done: int, total: int | None) -> dict[str, tuple[int, int | None]]:
    """The `extra` of a log message that counts the parts of some long work."""
    return {"count": (done, total)}


def is_watched() -> bool:
    """Whether the output goes to a terminal or a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextmanager
def showing_progress() -> Iterator[None]:
    logger = logging.getLogger("attrveil")
    level = logger.level
    with closing(_Bar() if is_watched() else _Lines()) as handler:
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)


class _Bar(logging.Handler):
    """The latest step, with a bar if that counts its parts."""

    WITH_BAR = "{desc} {bar} {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"

    def __init__(self) -> None:
        from tqdm import tqdm

        super().__init__()
        self.bar = tqdm(leave=False, bar_format="{desc}", dynamic_ncols=True)

    def emit(self, record: logging.LogRecord) -> None:
        bar, (done, total) = self.bar, getattr(record, "count", (0, None))
        if record.levelno > logging.INFO:
            bar.write(self.format(record), sys.stderr)
            return
        if not total:
            bar.desc = record.getMessage()
        bar.bar_format = self.WITH_BAR if total else "{desc}"
        if total != bar.total or done < bar.n:
            bar.total = total
            bar.reset()
        bar.n = done
        bar.refresh()

    def close(self) -> None:
        self.bar.close()
        super().close()


class _Lines(logging.StreamHandler):
    """A line for each step, and now and then one for its count."""

    def __init__(self) -> None:
        super().__init__()
        self.last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "count") or time.monotonic() > self.last + SECONDS_BETWEEN_COUNTS:
            self.last = time.monotonic()
            super().emit(record)

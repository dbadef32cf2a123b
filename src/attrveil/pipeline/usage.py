"""The time and memory that each job took."""

import csv
import logging
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrveil.core.disk import atomically, read_json, write_json
from attrveil.pipeline import layout
from attrveil.training.stopwatch import epoch_seconds

log = logging.getLogger(__name__)

COLUMNS = ("step", "job", "seeds", "finished", "seconds", "cpu_seconds", "memory_mb", "gpu_mb")
# ru_maxrss counts bytes on macOS, and kilobytes elsewhere.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@contextmanager
def recorded(step: str, title: str, name: str, seeds: list[int]) -> Iterator[None]:
    """Log what the job took, and keep it under its name, even if it fails."""
    start, finished = time.perf_counter(), False
    try:
        yield
        finished = True
    finally:
        torch = sys.modules.get("torch")
        used_gpu = torch and torch.cuda.is_initialized()
        usage = {
            "step": step,
            "job": title,
            "seeds": layout.seed_words(seeds).partition(" ")[2],
            "finished": finished,
            "seconds": round(time.perf_counter() - start, 1),
            "cpu_seconds": round(time.process_time(), 1),
            "memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT >> 20,
            "gpu_mb": torch.cuda.max_memory_reserved() >> 20 if torch and used_gpu else 0,
            "epoch_seconds": epoch_seconds(),
        }
        log.info("Took %(seconds)s s and %(memory_mb)d MB.", usage)
        path = layout.USAGE / name.partition("/")[0] / f"{layout.block_name(seeds or [0])}.json"
        write_json(path, usage, layout.FORMAT_VERSION)


def usage_of(stem: str) -> list[dict[str, Any]]:
    """A record for each job that has run here under this stem."""
    files = sorted((layout.USAGE / stem).glob("*.json"))
    return [read_json(file, layout.FORMAT_VERSION) for file in files]


def write_usage(stems: list[str], path: Path) -> None:
    records = [record for stem in stems for record in usage_of(stem)]
    with atomically(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)

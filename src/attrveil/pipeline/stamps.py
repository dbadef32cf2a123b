"""Reports have fixed names, so a keyed stamp says which one is on disk."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrveil.core.disk import entries_of, write_json
from attrveil.pipeline.layout import FORMAT_VERSION

RECORD = "provenance.json"


@contextmanager
def stamped(folder: Path, key: str, record: dict[str, Any]) -> Iterator[Path]:
    """Yield a scratch folder for a report. The stamp comes last."""
    for stamp in folder.glob(".stamp-*"):
        stamp.unlink()
    with entries_of(folder, outdated="pictures") as scratch:
        yield scratch
    write_json(folder / RECORD, {"key": key} | record, FORMAT_VERSION)
    (folder / f".stamp-{key}").touch()


def stamp_for(folder: Path, key: str) -> Path:
    """The file that exists only if the report on disk has this key."""
    stamp = folder / f".stamp-{key}"
    try:
        written = json.loads((folder / RECORD).read_bytes())["key"]
    except (OSError, ValueError, KeyError):
        written = None
    if written != key:  # Git may since have put another report in its place
        stamp.unlink(missing_ok=True)
    return stamp

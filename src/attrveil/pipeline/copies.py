"""Digests by which a user's own files enter a key."""

import hashlib
from pathlib import Path

from attrveil.data.archives import files_in
from attrveil.files import write_text
from attrveil.pipeline import layout
from attrveil.pipeline.job import digest


def content_digest(path: Path) -> str:
    """Of a file, or of a folder's files and their names.

    Every job makes the plan anew, so the answer is kept until a size or a time changes.
    """
    files = files_in(path) if path.is_dir() else [path]
    stats = [(str(file), (s := file.stat()).st_size, s.st_mtime_ns) for file in files]
    known = layout.DIGESTS / digest([str(path.resolve()), stats])
    if not known.exists():
        write_text(known, digest([(f.relative_to(path).as_posix(), _sha256(f)) for f in files]))
    return known.read_text(encoding="utf-8")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

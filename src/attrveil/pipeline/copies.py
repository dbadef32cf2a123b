"""Digests by which a user's own files enter a key."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrveil.core.disk import write_text
from attrveil.data.archives import files_in
from attrveil.data.download import Remote
from attrveil.data.originals import find_copy
from attrveil.errors import InputError
from attrveil.pipeline import layout
from attrveil.pipeline.job import digest


def copy_digests(
    remotes: tuple[Remote, ...], dataset: str, data_dir: Path | None
) -> dict[str, str]:
    """The digest of each file that the user has a copy of, unless it equals the publisher's."""
    digests = {}
    with _readable():
        for remote in remotes:
            if path := find_copy(remote, dataset, data_dir, alone=len(remotes) == 1):
                files = files_in(path) if path.is_dir() else [path]
                found = content_digest(files, remote.digest.partition(":")[0])
                if found != remote.digest:
                    digests[remote.name] = found
    return digests


def content_digest(files: list[Path], algorithm: str = "sha256") -> str:
    """The digest of one file, or of several together with their names.

    Every job makes the plan anew, so the answer is kept until a size or a time changes.
    """

    def of(path: Path) -> str:
        with path.open("rb") as file:
            return f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"

    with _readable():
        stats = [(str(f.absolute()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
        known = layout.DIGESTS / digest([algorithm, stats])
        if not known.exists():
            if len(files) == 1:
                write_text(known, of(files[0]))
            else:
                write_text(known, digest([(file.name, of(file)) for file in files]))
        return known.read_text("utf-8")


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

"""An image set's original files, from the user's copy or the publisher, gathered in one zip."""

import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrveil.data.archives import SUFFIXES, is_archive, members
from attrveil.data.download import Remote, fetch
from attrveil.errors import InputError

log = logging.getLogger(__name__)

ORIGINALS = "originals.zip"


def find_copy(remote: Remote, dataset: str, data_dir: Path | None) -> Path | None:
    """The file, packed in any way or unpacked, in `data_dir` or its folder for the dataset."""
    if data_dir is None:
        return None
    stem = remote.name.partition(".")[0].lower()
    # An archive goes before a folder, which may have been unpacked only in part.
    endings = (*SUFFIXES, "") if is_archive(Path(remote.name)) else (".txt", ".csv")
    entries = {path.name.lower(): path for path in data_dir.iterdir()}
    entries.setdefault(data_dir.resolve().name.lower(), data_dir)
    if dataset in entries and entries[dataset].is_dir():
        entries |= {path.name.lower(): path for path in entries[dataset].iterdir()}
    return next((entries[stem + end] for end in endings if stem + end in entries), None)


def gather(remotes: Sequence[Remote], dataset: str, data_dir: Path | None, out: Path) -> None:
    """Write every file to `out / ORIGINALS` under its bare name."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        # All are found first, so that a missing one stops the job before the long part.
        paths = [find_copy(r, dataset, data_dir) or fetch(r, Path(scratch)) for r in remotes]
        with zipfile.ZipFile(out / ORIGINALS, "w") as packed:
            for remote, path in zip(remotes, paths, strict=True):
                log.info("reading %s", path)
                files = members(path) if is_archive(path) else [(remote.name, path.read_bytes())]
                for name, content in _distinct(iter(files), path):
                    packed.writestr(zipfile.ZipInfo(name), content)


def _distinct(files: Iterator[tuple[str, bytes]], origin: Path) -> Iterator[tuple[str, bytes]]:
    digests: dict[str, bytes] = {}
    for name, content in files:
        digest = hashlib.sha256(content).digest()
        if name not in digests:
            yield name, content
        if digests.setdefault(name, digest) != digest:
            raise InputError(f"{origin} holds two different files called {name}")
    if not digests:
        raise InputError(f"{origin} holds no files")


def read(files: zipfile.ZipFile, name: str, remote: Remote) -> bytes:
    if name not in files.namelist():
        raise InputError(f"the copy of {remote.name} has no file '{name}'. {remote.advice}")
    return files.read(name)

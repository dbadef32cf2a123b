"""Reading a folder, zip or tar as named files. Nothing is ever extracted."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from attrveil.errors import InputError

SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
CLUTTER = ("thumbs.db", "desktop.ini")


def is_archive(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(SUFFIXES)


def members(path: Path) -> Iterator[tuple[str, bytes]]:
    """The last part of each file's name, and its content. An archive's links are left out."""
    try:
        for name, content in _entries(path):
            base = PurePosixPath(name.replace("\\", "/")).name
            if base and not base.startswith(".") and base.lower() not in CLUTTER:
                yield base.encode(errors="replace").decode(), content
    except (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as e:
        raise InputError(f"{path} is damaged or incomplete: {e}") from e


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _entries(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        yield from ((file.name, file.read_bytes()) for file in files_in(path))
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            entries = (entry for entry in archive.infolist() if not entry.is_dir())
            yield from ((entry.filename, archive.read(entry)) for entry in entries)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read()

"""Writing either the whole result or nothing, and JSON that carries its format's version."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attrveil.errors import InputError


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which replaces `target` once it is complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        if scratch.is_dir():
            remove(target)
        for file in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            # Windows syncs only what is open for writing. A read-only file is a link to an old one.
            if file.is_file() and os.access(file, os.W_OK):
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        remove(scratch)


@contextmanager
def privately(target: Path) -> Iterator[Path]:
    """Like `atomically`, for a file that only its owner may read, and that replaces no other."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.") as file:
        yield Path(file.name)
        os.fsync(file.fileno())
        with suppress(FileExistsError):  # another run came first
            target.hardlink_to(file.name)


@contextmanager
def entries_of(folder: Path, outdated: str) -> Iterator[Path]:
    """Yield a scratch folder whose entries then replace their namesakes in `folder`.

    The entry `outdated` goes even if nothing replaces it. Whatever else the user keeps there stays.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    home = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(".partial", ".", home) as scratch:
        yield Path(scratch)
        folder.mkdir(exist_ok=True)
        remove(folder / outdated)
        for entry in sorted(Path(scratch).iterdir()):
            if entry.is_dir():
                remove(folder / entry.name)
            entry.replace(folder / entry.name)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: Path, text: str) -> None:
    with atomically(path) as scratch:
        scratch.write_text(text, "utf-8")


def write_json(path: Path, content: dict[str, Any], version: int) -> None:
    write_text(path, json.dumps({"format_version": version, **content}, indent=1) + "\n")


def read_json(path: Path, version: int) -> dict[str, Any]:
    """Read what `write_json` wrote, refusing a format newer than `version`."""
    try:
        content = json.loads(path.read_text("utf-8"))
        found = int(content.pop("format_version"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error
    if found > version:
        raise InputError(
            f"{path} has format version {found}, and this attrveil reads up to {version}. "
            "Upgrade attrveil."
        )
    return content

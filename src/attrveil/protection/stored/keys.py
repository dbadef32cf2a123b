"""The secret key from which each person's draw is made."""

import hashlib
import secrets
from pathlib import Path

from attrveil.core.disk import privately
from attrveil.errors import InputError
from attrveil.files.text import lines_of
from attrveil.notices import RefusalError


def key_path(folder: Path, given: Path | None) -> Path:
    folder = folder.resolve()
    path = given.expanduser() if given else folder.with_name(f"{folder.name}.key")
    if path.resolve().is_relative_to(folder):
        raise InputError(f"the key {path} must lie outside {folder}, which may be shared")
    return path


def read_key(path: Path) -> bytes:
    try:
        key = bytes.fromhex("".join(lines_of(path, None, [])))
    except OSError as error:
        raise RefusalError("key_unreadable", file=path, cause=error.strerror) from error
    except ValueError:
        key = b""
    if len(key) < 16:
        raise InputError(f"{path} is not a key, which is 32 or more hexadecimal digits")
    return key


def own_key(path: Path, digest: str | None) -> bytes:
    """The key, which must be the one that has this digest."""
    key = read_key(path)
    if key_digest(key) != digest:
        raise RefusalError("wrong_key", file=path)
    return key


def obtain_key(path: Path) -> bytes:
    """Read the key, after writing a new one if there is none."""
    _create(secrets.token_bytes(32), path)
    return read_key(path)


def store_key(key: bytes, path: Path) -> None:
    """Another key is never replaced: the people who were released with it would be drawn anew."""
    _create(key, path)
    if read_key(path) != key:
        raise RefusalError("other_key", file=path)


def _create(key: bytes, path: Path) -> None:
    if not path.exists():
        with privately(path) as scratch:
            scratch.write_text(key.hex() + "\n", "ascii")


def key_digest(key: bytes) -> str:
    return hashlib.sha256(b"attrveil key " + key).hexdigest()[:16]

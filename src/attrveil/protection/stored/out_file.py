"""The file that `apply` writes. Checking it imports nothing heavy."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from attrveil.core.disk import read_json, sha256_of, write_json
from attrveil.errors import InputError
from attrveil.notices import RefusalError
from attrveil.protection.stored.folder import CHECKSUMS, ENCODER

FORMAT_VERSION = 1  # of the receipt
KEY = rb"\s*[0-9a-fA-F]{32,}\s*"


class OutFile:
    """A hidden receipt beside the file says which protection wrote it, and what it wrote."""

    def __init__(
        self, path: Path, protection: Path, inputs: Iterable[Path | None], force: bool
    ) -> None:
        self.path, self._checksums = path, protection / ENCODER / CHECKSUMS
        self._receipt = path.with_name(f".{path.name}.receipt")
        if path.is_dir():
            raise InputError(f"--out must name a file, and {path} is a folder")
        if any(
            (folder / CHECKSUMS).exists() and folder.name == ENCODER
            for folder in path.resolve().parents
        ):
            raise InputError(f"--out must name a new file, and {path} is inside a protection")
        if not path.exists() or not path.stat().st_size:
            return
        is_key = path.stat().st_size < 1000 and re.fullmatch(KEY, path.read_bytes())
        if is_key or any(one and one.exists() and one.samefile(path) for one in inputs):
            raise InputError(f"--out must name a new file, and {path} is an input or a key")
        if not force and not self._is_our_release():
            raise RefusalError("not_our_release", file=path)

    def sign(self) -> None:
        write_json(self._receipt, self._digests(), FORMAT_VERSION)

    def _is_our_release(self) -> bool:
        with suppress(InputError, OSError):
            return read_json(self._receipt, FORMAT_VERSION) == self._digests()
        return False

    def _digests(self) -> dict[str, str]:
        return {"protection": sha256_of(self._checksums), "release": sha256_of(self.path)}

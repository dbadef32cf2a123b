"""The folder that `audit` and `protect` write. Checking it imports nothing heavy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrveil.core.disk import entries_of
from attrveil.errors import InputError
from attrveil.notices import RefusalError

AUDIT, PAGE, ENCODER, LOCK = "audit.json", "index.html", "encoder", ".lock"
CHECKSUMS = "checksums.json"  # within the encoder
# What every release of attrveil has written into each file.
OWN_SIGNS = {AUDIT: rb'"format_version".*"attributes"', PAGE: rb"<title>attrveil"}


class OutFolder:
    """It is checked at the start, and again when written."""

    def __init__(self, path: Path, force: bool, for_audit: bool = False) -> None:
        """With `force`, an encoder that it holds may be replaced."""
        self.path = path
        self._refuse_others_files()
        self._encoder = self._encoder_stamp()
        if self._encoder and not force:
            raise RefusalError("holds_encoder", folder=path, for_audit=for_audit)

    @property
    def had_encoder(self) -> bool:
        return self._encoder is not None

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a scratch folder for the new content, once no other run is writing here."""
        from filelock import FileLock

        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK):
            self._refuse_others_files()
            if self._encoder_stamp() not in (None, self._encoder):
                raise RefusalError("encoder_saved_meanwhile", folder=self.path)
            with entries_of(self.path, outdated=ENCODER) as scratch:
                yield scratch

    def _encoder_stamp(self) -> tuple[int, int] | None:
        if not (self.path / ENCODER).exists():
            return None
        status = (self.path / ENCODER).stat()
        return status.st_ino, status.st_mtime_ns

    def _refuse_others_files(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and the output needs a folder")
        own = {
            name: bool(re.search(sign, (self.path / name).read_bytes(), re.S))
            for name, sign in OWN_SIGNS.items()
            if (self.path / name).exists()
        }
        if not all(own.values()) or ((self.path / ENCODER).exists() and AUDIT not in own):
            raise RefusalError("others_files", folder=self.path)

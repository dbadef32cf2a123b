"""A protection's secrets, which lie beside its folder: the key and the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrveil.core.disk import remove, write_json
from attrveil.notices import RefusalError
from attrveil.protection.stored import keys, ledger

# This file in the folder says that there is a ledger, so that its loss is noticed.
MARK, FORMAT_VERSION = "ledger.json", 1


@dataclass
class Vault:
    folder: Path
    key_file: Path
    _key: bytes | None = None

    @classmethod
    def at(cls, folder: Path, key: Path | None) -> "Vault":
        return cls(folder.resolve(), keys.key_path(folder, key).absolute())

    @property
    def ledger_file(self) -> Path:
        return self.key_file.with_name(f"{self.key_file.name.removesuffix('.key')}.ledger")

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.key_file, self.ledger_file) if file.exists()]

    def key(self, digest: str | None) -> bytes:
        """The key, which must be the one that has this digest."""
        self._key = self._key or keys.own_key(self.key_file, digest)
        return self._key

    def check(self, needs_ledger: bool) -> None:
        """A bad key or ledger should stop `protect` before the long part."""
        digest = keys.key_digest(keys.read_key(self.key_file)) if self.key_file.exists() else None
        if needs_ledger and digest:
            self._refuse_loss()
        if needs_ledger and self.ledger_file.exists():
            with ledger.opened(self.ledger_file, digest) as book:
                if book.has_key and not digest:
                    raise RefusalError("ledger_of_another_key", file=self.ledger_file)

    def start(self, digest: str | None, serial: str, pools: dict[str, np.ndarray]) -> None:
        """For a new fit of `match`. Its ledger keeps every stand-in that it already has."""
        ledger.create(self.ledger_file)
        with ledger.opened(self.ledger_file, digest) as book:
            book.start_pools(serial, pools)

    def mark(self) -> None:
        """Say in the folder whether there is a ledger."""
        if not self.ledger_file.exists():
            remove(self.folder / MARK)
        elif not (self.folder / MARK).exists():
            with suppress(OSError):  # a folder that is read-only still serves
                write_json(self.folder / MARK, {}, FORMAT_VERSION)

    @contextmanager
    def open_ledger(self, digest: str | None) -> Iterator[ledger.Ledger]:
        """A protection that has never had one gets it now."""
        self._refuse_loss()
        ledger.create(self.ledger_file)
        self.mark()
        with ledger.opened(self.ledger_file, digest) as book:
            yield book

    def copy_to(self, other: "Vault", digest: str | None, has_ledger: bool) -> None:
        if digest:
            keys.store_key(self.key(digest), other.key_file)
        if has_ledger:
            self._refuse_loss()
        is_same = self.ledger_file.resolve() == other.ledger_file.resolve()
        if has_ledger and self.ledger_file.exists() and not is_same:
            ledger.merge(self.ledger_file, other.ledger_file, digest)

    def _refuse_loss(self) -> None:
        if (self.folder / MARK).exists() and not self.ledger_file.exists():
            raise RefusalError("ledger_missing", file=self.ledger_file, mark=self.folder / MARK)

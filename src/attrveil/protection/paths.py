"""Where the commands write. These checks import nothing heavy, so a mistake is refused at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrveil.errors import InputError

AUDIT, PAGE, ENCODER, LOCK = "audit.json", "index.html", "encoder", ".lock"
# What every release of attrveil has written into each file.
OWN_SIGNS = {AUDIT: rb'"format_version".*"attributes"', PAGE: rb"<title>attrveil"}


class OutFolder:
    """The folder of `audit` or `protect`. It is checked at the start, and again when written."""

    def __init__(self, path: Path, advice: str | None) -> None:
        """`advice` ends the message if it holds an encoder. With None, that one may be replaced."""
        self.path = path
        self._refuse_others_files()
        self._encoder = self._encoder_stamp()
        if self._encoder and advice:
            raise InputError(f"{path} already holds an encoder. {advice}")

    @property
    def had_encoder(self) -> bool:
        return self._encoder is not None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait until no other run is writing, and stop if one has left an encoder meanwhile."""
        from filelock import FileLock

        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK):
            self._refuse_others_files()
            if self._encoder_stamp() not in (None, self._encoder):
                raise InputError(
                    f"another run has meanwhile saved an encoder in {self.path}, so nothing was "
                    "written. Give this run another --out."
                )
            yield

    def _encoder_stamp(self) -> tuple[int, int] | None:
        if not (self.path / ENCODER).exists():
            return None
        status = (self.path / ENCODER).stat()
        return status.st_ino, status.st_mtime_ns

    def _refuse_others_files(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and --out needs a folder")
        own = {
            name: bool(re.search(sign, (self.path / name).read_bytes(), re.S))
            for name, sign in OWN_SIGNS.items()
            if (self.path / name).exists()
        }
        if not all(own.values()) or ((self.path / ENCODER).exists() and AUDIT not in own):
            raise InputError(
                f"{self.path} holds files that attrveil did not write, and would replace"
            )


def refuse_unsafe_table(out: Path, inputs: list[Path | None]) -> None:
    table_format(out)
    if out.is_dir() or out.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"--out must name a new file, not {out}")


def table_format(path: Path) -> str:
    """The ending of the file's name, such as "csv.gz"."""
    ending = re.search(r"\.([ct]sv(\.gz)?|parquet|xlsx|npy)$", path.name.lower())
    if not ending:
        raise InputError(
            f"{path} must end in .csv, .tsv, .csv.gz, .tsv.gz, .parquet, .xlsx or .npy"
        )
    return ending[1]

"""The datasets that config can name."""

import importlib
from pathlib import Path
from typing import Protocol, cast

from attrveil.data.dataset import Dataset, Labels

NAMES = ("adult",)


class Source(Protocol):
    """What the module of a dataset defines."""

    __name__: str
    LABELS: dict[str, Labels]  # for each attribute that can be hidden

    def obtain(self, out: Path, data_dir: Path | None, download: bool) -> None: ...

    def prepare(self, raw: Path, sensitive: str) -> Dataset: ...


def find_source(name: str) -> Source:
    return cast(Source, importlib.import_module(f"attrveil.data.{name}"))

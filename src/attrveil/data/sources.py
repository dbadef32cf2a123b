"""The datasets that config can name."""

import importlib
import zipfile
from pathlib import Path
from typing import Protocol, cast

from attrveil.data.catalogue import Catalogue
from attrveil.data.dataset import Dataset, Labels
from attrveil.data.download import Remote

IMAGE_SETS = ("utkface", "cifar100", "celeba")
NAMES = ("adult", *IMAGE_SETS)


class DatasetModule(Protocol):
    """What the module of a dataset defines."""

    __name__: str
    LABELS: dict[str, Labels]  # for each attribute that can be hidden


class TableModule(DatasetModule, Protocol):
    def obtain(self, out: Path, data_dir: Path | None, download: bool) -> None: ...

    def prepare(self, raw: Path, sensitive: str) -> Dataset: ...


class ImageModule(DatasetModule, Protocol):
    FILES: tuple[Remote, ...]
    SIZE: int  # the side of an image in the paper

    def catalogue(self, files: zipfile.ZipFile, identities: int | None) -> Catalogue: ...


def find_source(name: str) -> DatasetModule:
    return cast(DatasetModule, importlib.import_module(f"attrveil.data.{name}"))


def table_source(name: str) -> TableModule:
    return cast(TableModule, find_source(name))


def image_source(name: str) -> ImageModule:
    return cast(ImageModule, find_source(name))

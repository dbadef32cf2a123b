"""An image set on disk, as pixels or embeddings, with every attribute that can be hidden."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from attrveil.data.dataset import SPLITS, Dataset, Labels, Split, features_file, mapped
from attrveil.files import read_json, write_json

FORMAT_VERSION = 1
MANIFEST = "gallery.json"


@dataclass(frozen=True)
class Gallery:
    """All but the features, which lie beside it in the files that a Dataset uses."""

    columns: dict[str, np.ndarray]  # "<split>-y" and "<split>-<attribute>"
    labels: dict[str, Labels]
    notes: list[str]
    digests: dict[str, str]

    def save(self, folder: Path) -> None:
        for name, column in self.columns.items():
            np.save(folder / f"{name}.npy", column, allow_pickle=False)
        labels = {attribute: asdict(names) for attribute, names in self.labels.items()}
        about = {"labels": labels, "notes": self.notes, "digests": self.digests}
        write_json(folder / MANIFEST, about, FORMAT_VERSION)

    @classmethod
    def load(cls, folder: Path) -> Self:
        about = read_json(folder / MANIFEST, FORMAT_VERSION)
        labels = {attribute: Labels(**names) for attribute, names in about.pop("labels").items()}
        names = (f"{split}-{column}" for split in SPLITS for column in ("y", *labels))
        return cls({name: np.load(folder / f"{name}.npy") for name in names}, labels, **about)


def read_dataset(folder: Path, sensitive: str) -> Dataset:
    gallery = Gallery.load(folder)
    train, validation, test = (
        Split(
            mapped(features_file(folder, s)),
            *(gallery.columns[f"{s}-{c}"] for c in ("y", sensitive)),
        )
        for s in SPLITS
    )
    labels = gallery.labels[sensitive]
    return Dataset(train, validation, test, labels, notes=gallery.notes, digests=gallery.digests)

"""An image set on disk, as pixels or embeddings, with every attribute that can be hidden."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from attrveil.core.arrays import memory_mapped
from attrveil.core.dataset import (
    SPLITS,
    Dataset,
    LabelNames,
    Split,
    features_file,
    target_and_attribute,
)
from attrveil.core.disk import read_json, write_json

FORMAT_VERSION = 1
MANIFEST = "gallery.json"


@dataclass(frozen=True)
class Gallery:
    """An image set's labels. Its features lie beside them, in the files that a Dataset uses."""

    columns: dict[str, np.ndarray]  # "<split>-y" and "<split>-<attribute>"
    labels: dict[str, LabelNames]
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
        labels = {
            attribute: LabelNames(**names) for attribute, names in about.pop("labels").items()
        }
        names = (f"{split}-{column}" for split in SPLITS for column in ("y", *labels))
        return cls({name: np.load(folder / f"{name}.npy") for name in names}, labels, **about)


def read_dataset(folder: Path, sensitive: str) -> Dataset:
    gallery = Gallery.load(folder)
    train, validation, test = (
        Split(
            x=memory_mapped(features_file(folder, split)),
            y=gallery.columns[f"{split}-y"],
            a=gallery.columns[f"{split}-{sensitive}"],
        )
        for split in SPLITS
    )
    target, attribute = target_and_attribute(gallery.labels[sensitive])
    return Dataset(
        train, validation, test, target, attribute, notes=gallery.notes, digests=gallery.digests
    )

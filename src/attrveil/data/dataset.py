"""Features, a target and a sensitive attribute, in named splits."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from attrveil.files import atomically, link_or_copy, read_json, write_json

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")


class Split(NamedTuple):
    x: np.ndarray  # (rows, ...): a table, embeddings, or images as (rows, 3, side, side) of uint8
    y: np.ndarray  # (rows,) class indices, or (rows, labels) of 0 and 1
    a: np.ndarray  # (rows,) class indices

    def take(self, rows: np.ndarray) -> "Split":
        return Split(self.x[rows], self.y[rows], self.a[rows])

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Split":
        return Split(function(self.x), self.y, self.a)


@dataclass(frozen=True)
class Labels:
    """The names of the classes. For a multi-label target, the names of its labels."""

    target: list[str]
    sensitive: list[str]
    multilabel: bool = False

    @property
    def many_classes(self) -> bool:
        """Such classes, like identities, are too small to judge one by one."""
        return len(self.sensitive) > 100

    @classmethod
    def numbered(cls, targets: int, classes: int, multilabel: bool = False) -> Self:
        """For planning, before the files that have the names are there."""
        return cls([*map(str, range(targets))], [*map(str, range(classes))], multilabel)


@dataclass(frozen=True)
class Dataset:
    train: Split
    validation: Split
    test: Split
    labels: Labels
    # For each categorical variable, its one-hot columns. The active one is the positive one.
    categories: list[list[int]] = field(default_factory=list)
    # What a reader of the report should know, and the digests of the source files.
    notes: list[str] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def splits(self) -> tuple[Split, Split, Split]:
        return self.train, self.validation, self.test

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same rows and labels with transformed features."""
        train, validation, test = (split.map(function) for split in self.splits)
        return replace(self, train=train, validation=validation, test=test)

    def head(self, *limits: int | None) -> Self:
        """At most that many rows of each split."""
        train, validation, test = (
            Split(*(part[:limit] for part in split))
            for split, limit in zip(self.splits, limits, strict=True)
        )
        return replace(self, train=train, validation=validation, test=test)

    def save(self, folder: Path, features_from: Path | None = None) -> None:
        """`features_from` is a folder that already has the features' files, to share."""
        about = {
            "labels": asdict(self.labels),
            "categories": self.categories,
            "notes": self.notes,
            "digests": self.digests,
        }
        with atomically(folder) as scratch:
            write_json(scratch / "dataset.json", about, FORMAT_VERSION)
            for name, split in zip(SPLITS, self.splits, strict=True):
                for part, array in split._asdict().items():
                    if part == "x" and features_from:
                        link_or_copy(*(features_file(f, name) for f in (features_from, scratch)))
                    else:
                        np.save(scratch / f"{name}-{part}.npy", array, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        about = read_json(folder / "dataset.json", FORMAT_VERSION)
        train, validation, test = (
            Split(*(mapped(folder / f"{split}-{part}.npy") for part in "xya")) for split in SPLITS
        )
        return cls(train, validation, test, Labels(**about.pop("labels")), **about)


def features_file(folder: Path, split: str) -> Path:
    return folder / f"{split}-x.npy"


def mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="c"))


def as_floats(x: np.ndarray) -> np.ndarray:
    """Pixels, which are the only uint8 features, go to [-1, 1]."""
    return x.astype(np.float32) / 127.5 - 1 if x.dtype == np.uint8 else x


def indicators(labels: np.ndarray, classes: int) -> np.ndarray:
    """One column per class. Multi-label targets already have that form."""
    if labels.ndim == 1:
        labels = labels[:, None] == np.arange(classes)
    return labels.astype(np.float64)


def decide(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    return (probabilities > 0.5).astype(np.int64) if multilabel else probabilities.argmax(axis=1)


def mean_and_scale(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What standardises the columns of `x`. A constant column is left unscaled."""
    varies = x.max(axis=0) > x.min(axis=0)
    return x.mean(axis=0, dtype=np.float64), np.where(varies, x.std(axis=0, dtype=np.float64), 1)

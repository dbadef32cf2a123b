"""Features, a target and a sensitive attribute, in three splits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from attrveil.core.arrays import looks_like_embeddings, memory_mapped
from attrveil.core.attribute import Attribute, Given
from attrveil.core.disk import atomically, link_or_copy, read_json, write_json
from attrveil.core.target import Target, stored_kind

FORMAT_VERSION = 3  # version 2 lacks `embedded`, and 1 also `marked_numbers` and `other_targets`
MANIFEST = "dataset.json"
SPLITS = ("train", "validation", "test")

RowLimits = tuple[int | None, int | None, int | None]  # the most rows of each split
ALL_ROWS: RowLimits = (None, None, None)


@dataclass(frozen=True, eq=False)
class Split:
    x: np.ndarray  # features: a table, embeddings, or uint8 images as (rows, 3, side, side)
    y: np.ndarray  # the target, as its kind holds it
    a: np.ndarray  # the index of each row's sensitive class
    w: np.ndarray | None = None  # the index of each row's given value, if something is given
    others: np.ndarray | None = None  # each row's class in each other target; −1 if it is unknown

    def __len__(self) -> int:
        return len(self.a)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    @classmethod
    def joined(cls, splits: Sequence[Self]) -> Self:
        names = splits[0].arrays
        return cls(**{name: np.concatenate([s.arrays[name] for s in splits]) for name in names})

    @property
    def strata(self) -> np.ndarray:
        """Each row's given value. If nothing is given, all rows have the same one."""
        return np.zeros(len(self), int) if self.w is None else self.w

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{name: array[rows] for name, array in self.arrays.items()})

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same rows and labels with transformed features."""
        return replace(self, x=function(self.x))

    def learnable(self, target: Target) -> Self:
        """For training a model of the target's scores."""
        return replace(self, y=target.learnable(self.y))

    def attribute_as_target(self) -> Self:
        """For training a classifier of the attribute with code that learns y."""
        return replace(self, y=self.a)


@dataclass(frozen=True)
class LabelNames:
    """The names of a dataset's target and sensitive classes, as its files store them."""

    target: list[str]
    sensitive: list[str]
    multilabel: bool = False

    @classmethod
    def numbered(cls, targets: int, classes: int, multilabel: bool = False) -> Self:
        """Stand-ins for planning a study, before the files that have the names are there."""
        return cls([str(n) for n in range(targets)], [str(n) for n in range(classes)], multilabel)


def target_and_attribute(names: LabelNames) -> tuple[Target, Attribute]:
    return stored_kind(names.multilabel)(tuple(names.target)), Attribute(tuple(names.sensitive))


@dataclass(frozen=True)
class Dataset:
    train: Split
    validation: Split
    test: Split
    target: Target
    attribute: Attribute
    # For each categorical variable, its one-hot columns. A row is positive in just one of them.
    categories: list[list[int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what a reader of the report should know
    digests: dict[str, str] = field(default_factory=dict)  # of the source files
    # For each column of a table that is no category but has several features, those features. They
    # are a number, and the marks of the words that stand in its place.
    marked_numbers: list[list[int]] = field(default_factory=list)
    other_targets: list[str] = field(default_factory=list)  # what else a release may be asked for
    embedded: list[int] | None = None  # the features of embeddings, if the data's source knows
    given: Given | None = None  # only the commands have one, so it is never saved

    @property
    def splits(self) -> tuple[Split, Split, Split]:
        return self.train, self.validation, self.test

    @property
    def embedded_features(self) -> list[int]:
        if self.embedded is not None:
            return self.embedded
        x, is_table = self.train.x, self.categories or self.marked_numbers
        are_vectors = x.ndim > 2 or (looks_like_embeddings(x) and not is_table)
        return list(range(x[0].size)) if are_vectors else []

    @property
    def label_names(self) -> LabelNames:
        target = self.target
        return LabelNames(list(target.names), list(self.attribute.names), target.multilabel)

    def with_splits(self, splits: Iterable[Split]) -> Self:
        train, validation, test = splits
        return replace(self, train=train, validation=validation, test=test)

    def map_splits(self, function: Callable[[Split], Split]) -> Self:
        return self.with_splits(function(split) for split in self.splits)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same rows and labels with transformed features."""
        return self.map_splits(lambda split: split.map(function))

    def head(self, limits: RowLimits) -> Self:
        """The first rows of each split."""
        pairs = zip(self.splits, limits, strict=True)
        return self.with_splits(split.take(slice(limit)) for split, limit in pairs)

    def scaled_to(self, rows: int | None) -> Self:
        """With at most so many training rows, and the same share of the other splits."""
        share = min(1, (rows or len(self.train)) / len(self.train))
        return self.with_splits(s.take(slice(round(share * len(s)))) for s in self.splits)

    def by_attribute(self) -> list[Self]:
        """The dataset once for each attribute that it combines; or just itself."""
        components = self.attribute.components
        return [self._relabelled(one, np.array(index)) for one, index in components] or [self]

    def _relabelled(self, attribute: Attribute, new_class: np.ndarray) -> Self:
        relabelled = self.map_splits(lambda split: replace(split, a=new_class[split.a]))
        return replace(relabelled, attribute=attribute)

    def save(self, folder: Path, features_from: Path | None = None) -> None:
        """If the folder `features_from` already has the features' files, they are shared."""
        about = {
            "labels": asdict(self.label_names),
            "categories": self.categories,
            "notes": self.notes,
            "digests": self.digests,
            "marked_numbers": self.marked_numbers,
            "other_targets": self.other_targets,
            "embedded": self.embedded,
        }
        with atomically(folder) as scratch:
            write_json(scratch / MANIFEST, about, FORMAT_VERSION)
            for name, split in zip(SPLITS, self.splits, strict=True):
                for part, array in split.arrays.items():
                    if part != "x":
                        np.save(scratch / f"{name}-{part}.npy", array, allow_pickle=False)
                if features_from:
                    link_or_copy(features_file(features_from, name), features_file(scratch, name))
                else:
                    np.save(features_file(scratch, name), split.x, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        def split(name: str) -> Split:
            return Split(**{part: memory_mapped(folder / f"{name}-{part}.npy") for part in parts})

        about = read_json(folder / MANIFEST, FORMAT_VERSION)
        parts = ("x", "y", "a", "others") if about.get("other_targets") else ("x", "y", "a")
        target, attribute = target_and_attribute(LabelNames(**about.pop("labels")))
        return cls(split("train"), split("validation"), split("test"), target, attribute, **about)


def features_file(folder: Path, split: str) -> Path:
    return folder / f"{split}-x.npy"

"""Turn a user's own file into a Dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.dataset import Dataset
from attrveil.core.disk import remove
from attrveil.data.decoding import read_pixels
from attrveil.errors import InputError, located
from attrveil.files.options import FileOptions
from attrveil.files.source import Source
from attrveil.inputs.cohort import FIT_SHARES, Cohort, cohort_of
from attrveil.inputs.embeddings import Embedder
from attrveil.inputs.labels import LabelColumn
from attrveil.inputs.roles import roles_of
from attrveil.notices import worded
from attrveil.pipeline import layout


def run(
    dataset: str,
    digest: str,
    sensitive: str,
    drop: list[str],
    label_table: str | None,
    other_targets: list[str],
    max_rows: int | None,
    model: tuple[str, int] | None,
    image_size: int | None,
    split: str | None,
    out: str,
    **other_roles: Any,
) -> None:
    others = [LabelColumn(name) for name in other_targets]
    withheld = [*drop, *(label.column for label in others), *([split] if split else [])]
    roles = roles_of([sensitive], drop=tuple(withheld), **other_roles)
    (folder, size), store = model or ("", None), layout.CHECKPOINTS / Path(out).name
    embedder = Embedder(Path(folder), store, roles.text, size)
    options = FileOptions(labels=Path(label_table).expanduser() if label_table else None)
    album = Album(image_size) if image_size else None
    source = Source(Path(dataset).expanduser(), options, album.add if album else embedder.images)
    table = source.read(roles.names)
    with located(source.path):
        cohort = cohort_of(table, roles, FIT_SHARES, seed=0, split=split)
        cohort = cohort.with_columns_of(embedder.with_texts(table, source.notices))
        if album:
            [numbers] = source.features(table)
            data = cohort.labelled(album.pixels(cohort.table[numbers].numbers.astype(int)))
        else:
            data = cohort.features(source.features(table)).data
        data = _with_others(data, cohort, others)
    data = data.head((max_rows, max_rows, max_rows))
    notes = [
        f"{source.path.name}: {note}" for note in worded([*cohort.notices, *source.notices], ())
    ]
    replace(data, notes=notes, digests={source.path.name: digest}).save(Path(out))
    remove(store)


class Album:
    """Keeps images as pixels, while a table holds their numbers. Equal images share a number."""

    def __init__(self, size: int) -> None:
        self.size, self.numbers = size, dict[bytes, int]()

    def add(self, files: list[Path]) -> np.ndarray:
        images = (read_pixels(file, self.size).tobytes() for file in files)
        return np.array([[self.numbers.setdefault(one, len(self.numbers))] for one in images])

    def pixels(self, numbers: np.ndarray) -> np.ndarray:
        images = np.frombuffer(b"".join(self.numbers), np.uint8)
        return images.reshape(-1, 3, self.size, self.size)[numbers]


def _with_others(data: Dataset, cohort: Cohort, labels: list[LabelColumn]) -> Dataset:
    if not labels:
        return data
    classes = np.column_stack([label.read(cohort.table).of_row for label in labels])
    for label, column in zip(labels, classes.T, strict=True):
        known = [column[rows][column[rows] >= 0] for rows in cohort.splits]
        if min(len(np.unique(values)) for values in known) < 2:
            raise InputError(f"the other target '{label.name}' needs two classes in every split")
    splits = zip(data.splits, cohort.splits, strict=True)
    data = data.with_splits(replace(split, others=classes[rows]) for split, rows in splits)
    return replace(data, other_targets=[label.name for label in labels])

"""A folder of images as a table of a model's embeddings."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.core.progress import counted
from attrveil.data.archives import files_in
from attrveil.errors import InputError
from attrveil.files.arrays import labelled_vectors
from attrveil.files.table import Table
from attrveil.notices import RefusalError

log = logging.getLogger(__name__)

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
IMAGES_AT_ONCE = 256

Embed = Callable[[list[Path]], np.ndarray]


def image_tables(folder: Path, labels: Table | None, embed: Embed) -> Iterator[Table]:
    """The table in chunks. Its order is the label table's, or else that of the files' names."""
    files = [file for file in files_in(folder) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise InputError(f"{folder} holds no images")
    if labels is None:
        labels = Table(pd.DataFrame({"file": [f.relative_to(folder).as_posix() for f in files]}))
    files = _file_of_each_row(labels, files, folder)
    log.info("Reading images")
    for start in range(0, len(files), IMAGES_AT_ONCE):
        log.info("%d of %d", start, len(files), extra=counted(start, len(files)))
        part = slice(start, start + IMAGES_AT_ONCE)
        yield labelled_vectors(embed(files[part]), labels.take(part), start)


def _file_of_each_row(labels: Table, files: list[Path], folder: Path) -> list[Path]:
    """Uses the column that names the most files, be it by path, by name or without the suffix."""
    known: dict[str, set[Path]] = {}
    for file in files:
        paths = file.relative_to(folder).as_posix(), file.relative_to(folder.parent).as_posix()
        for name in (*paths, file.name, file.stem):
            known.setdefault(name.casefold(), set()).add(file)

    def names(column: str) -> list[str]:
        return [text.replace("\\", "/").removeprefix("./") for text in labels[column].stripped.each]

    column = max(labels, key=lambda column: len(known.keys() & map(str.casefold, names(column))))
    found: list[Path] = []
    for name in names(column):
        matches = known.get(name.casefold(), set())
        if len(matches) != 1:
            raise RefusalError(
                "image_not_found", column, cell=name, count=len(matches), file=folder
            )
        found += matches
    return found

"""A folder of images as a table of a pretrained model's embeddings."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.core.progress import counted
from attrveil.data.archives import files_in
from attrveil.data.catalogue import open_image
from attrveil.data.decoding import UNDECODABLE, to_pixels
from attrveil.errors import InputError
from attrveil.inputs.values import distinct
from attrveil.inputs.vectors import labelled_vectors
from attrveil.networks.pretrained import Pretrained
from attrveil.training.inference import apply

log = logging.getLogger(__name__)

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
IMAGES_AT_ONCE = 256


def image_tables(
    folder: Path, labels: pd.DataFrame | None, model: Path, size: int
) -> Iterator[pd.DataFrame]:
    """The table in chunks. Its order is the label table's, or else that of the files' names."""
    files = [file for file in files_in(folder) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise InputError(f"{folder} holds no images")
    if labels is None:
        labels = pd.DataFrame({"file": [file.relative_to(folder).as_posix() for file in files]})
    files, net = _file_of_each_row(labels, files, folder), Pretrained(model, size)
    log.info("Embedding images")
    for start in range(0, len(files), IMAGES_AT_ONCE):
        log.info("%d of %d", start, len(files), extra=counted(start, len(files)))
        part = slice(start, start + IMAGES_AT_ONCE)
        pixels = np.stack([_pixels(file, size) for file in files[part]])
        yield labelled_vectors(apply(net, pixels, 32), labels.iloc[part], start)


def _file_of_each_row(labels: pd.DataFrame, files: list[Path], folder: Path) -> list[Path]:
    """Uses the column that names the most files, be it by path, by name or without the suffix."""
    known: dict[str, set[Path]] = {}
    for file in files:
        paths = file.relative_to(folder).as_posix(), file.relative_to(folder.parent).as_posix()
        for name in (*paths, file.name, file.stem):
            known.setdefault(name.casefold(), set()).add(file)

    def names(column: str) -> list[str]:
        index, texts = distinct(labels[column])
        return [text.replace("\\", "/").removeprefix("./") for text in texts.to_numpy()[index]]

    def files_named(column: str) -> int:
        return len({name.casefold() for name in names(column)} & set(known))

    column = max(labels, key=files_named)
    found: list[Path] = []
    for name in names(column):
        matches = known.get(name.casefold(), set())
        if len(matches) != 1:
            raise InputError(
                f"'{name}', in the label table's column '{column}', names {len(matches)} images in "
                f"{folder}. The table needs a column with each image's file."
            )
        found += matches
    return found


def _pixels(file: Path, size: int) -> np.ndarray:
    try:
        return to_pixels(open_image(file.read_bytes()), size)
    except UNDECODABLE as error:
        raise InputError(f"{file} cannot be decoded. Mend it, or remove it and its row.") from error

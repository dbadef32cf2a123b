"""Embeddings and folders of images, as tables with a column for each dimension."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from torch import nn

from attrveil.data.archives import files_in
from attrveil.data.catalogue import open_image
from attrveil.data.decoding import UNDECODABLE, to_pixels
from attrveil.errors import InputError
from attrveil.inputs.grids import CHUNK_CELLS
from attrveil.inputs.values import distinct
from attrveil.training.inference import apply

log = logging.getLogger(__name__)

DIMENSION = "dimension "
IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
IMAGES_AT_ONCE = 256


def array_tables(path: Path, labels: pd.DataFrame | None) -> Iterator[pd.DataFrame]:
    """An .npz may hold the labels too, as one-dimensional arrays."""
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    arrays = {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and array.shape[1] > 1]
    if len(matrices) != 1 or arrays[matrices[0]].dtype.kind not in "fiub":
        shapes = ", ".join(
            f"{name} {array.shape} of {array.dtype}" for name, array in arrays.items()
        )
        raise InputError(
            f"{path} must hold one array of numbers with a row an example, but has: {shapes}"
        )
    x = arrays.pop(matrices[0])
    columns = {name: array.ravel() for name, array in arrays.items() if array.size == len(x)}
    if labels is None:
        labels = pd.DataFrame(
            {n: c.astype(str) if c.dtype.kind == "S" else c for n, c in columns.items()},
            range(len(x)),
        )
    if len(labels) != len(x):
        raise InputError(f"{path} has {len(x):,} rows, but its label table has {len(labels):,}")
    size = max(1, CHUNK_CELLS // x.shape[1])
    for start in range(0, len(x), size):
        yield _joined(x[start : start + size], labels.iloc[start : start + size], start)


def image_tables(
    folder: Path, labels: pd.DataFrame | None, net: nn.Module, size: int
) -> Iterator[pd.DataFrame]:
    """In the label table's order; without one, in that of the file names."""
    files = [file for file in files_in(folder) if file.suffix.lower() in IMAGES]
    if not files:
        raise InputError(f"{folder} holds no images")
    if labels is None:
        labels = pd.DataFrame({"file": [file.relative_to(folder).as_posix() for file in files]})
    files = _named(labels, files, folder)
    for start in range(0, len(files), IMAGES_AT_ONCE):
        log.info("Embedding images: %d of %d", start, len(files))
        part = slice(start, start + IMAGES_AT_ONCE)
        pixels = np.stack([_pixels(file, size) for file in files[part]])
        yield _joined(apply(net, pixels, 32), labels.iloc[part], start)


def _named(labels: pd.DataFrame, files: list[Path], folder: Path) -> list[Path]:
    """The file of each row, by the column that names the most: by path, name or stem."""
    known: dict[str, set[Path]] = {}
    for file in files:
        for name in (
            file.relative_to(folder),
            file.relative_to(folder.parent),
            file.name,
            file.stem,
        ):
            known.setdefault(Path(name).as_posix().casefold(), set()).add(file)

    def names(column: str) -> list[str]:
        index, texts = distinct(labels[column])
        return [text.replace("\\", "/").removeprefix("./") for text in texts.to_numpy()[index]]

    column = max(
        labels, key=lambda column: len({name.casefold() for name in names(column)} & set(known))
    )
    for name in names(column):
        if (count := len(known.get(name.casefold(), ()))) != 1:
            raise InputError(
                f"'{name}', in the label table's column '{column}', names {count} images in "
                f"{folder}. The table needs a column with each image's file."
            )
    return [next(iter(known[name.casefold()])) for name in names(column)]


def _pixels(file: Path, size: int) -> np.ndarray:
    try:
        return to_pixels(open_image(file.read_bytes()), size)
    except UNDECODABLE as error:
        raise InputError(f"{file} cannot be decoded. Mend it, or remove it and its row.") from error


def _joined(x: np.ndarray, labels: pd.DataFrame, start: int) -> pd.DataFrame:
    index = range(start + 1, start + len(x) + 1)
    names = [f"{DIMENSION}{number}" for number in range(1, x.shape[1] + 1)]
    return pd.concat(
        [pd.DataFrame(np.array(x, np.float32), index, names), labels.set_axis(index)], axis=1
    )

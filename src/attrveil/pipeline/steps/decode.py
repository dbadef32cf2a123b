"""Decode and split an image set, once for all its attributes."""

import zipfile
from pathlib import Path

from attrveil.core.disk import atomically
from attrveil.data.decoding import decode
from attrveil.data.originals import ORIGINALS
from attrveil.data.sources import image_source


def run(
    dataset: str, image_size: int, identities: int | None, max_rows: int | None, raw: str, out: str
) -> None:
    with zipfile.ZipFile(Path(raw, ORIGINALS)) as files, atomically(Path(out)) as scratch:
        decode(image_source(dataset).catalogue(files, identities), image_size, max_rows, scratch)

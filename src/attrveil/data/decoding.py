"""From a catalogue to a gallery of square uint8 images, a few at a time."""

import csv
import hashlib
import logging
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from PIL import Image, ImageOps

from attrveil.core.dataset import SPLITS, features_file
from attrveil.data.catalogue import Catalogue, Record, open_image
from attrveil.data.gallery import Gallery
from attrveil.data.splitting import split_records
from attrveil.errors import InputError
from attrveil.notices import RefusalError

log = logging.getLogger(__name__)

SKIPPED = "skipped.csv"
FEWEST_ROWS = 10  # in a split
UNDECODABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def to_pixels(image: Image.Image, size: int) -> np.ndarray:
    """The central square, as (3, size, size)."""
    upright = ImageOps.exif_transpose(image).convert("RGB")
    return np.asarray(ImageOps.fit(upright, (size, size))).transpose(2, 0, 1)


def read_pixels(file: Path, size: int) -> np.ndarray:
    try:
        return to_pixels(open_image(file.read_bytes()), size)
    except UNDECODABLE as error:
        raise RefusalError("undecodable_image", file=file) from error


def decode(catalogue: Catalogue, size: int, max_rows: int | None, folder: Path) -> None:
    folder.mkdir(parents=True)
    # An undecodable image changes the split, so all are decoded before any is placed.
    scratch, total = folder / "unsplit.npy", len(catalogue.records)
    pixels = open_memmap(scratch, "w+", np.uint8, (total, 3, size, size))
    records: list[Record] = []
    digests, skipped = [], dict(catalogue.skipped)
    for count, record in enumerate(catalogue.records, 1):
        content = catalogue.read(record.name)
        try:
            pixels[len(records)] = to_pixels(catalogue.open(content), size)
        except UNDECODABLE:
            skipped[record.name] = "undecodable image"
        else:
            records.append(record)
            digests.append(hashlib.sha256(content).digest())
        if count % 5000 == 0:
            log.info("decoded %d of %d", count, total)
    _list_skipped(skipped, folder / SKIPPED)
    notes = _remarks(catalogue, len(records), skipped)

    columns = {}
    for split, all_rows in zip(SPLITS, split_records(records, digests), strict=True):
        rows = all_rows[:max_rows]
        if len(rows) < FEWEST_ROWS:
            raise InputError(f"too few images: {split} would get {len(rows)}. {' '.join(notes)}")
        distinct = len({digests[row] for row in rows})
        if split == "test" and distinct < len(rows):
            notes.append(
                f"{catalogue.title}'s {len(rows):,} test images show only {distinct:,} different "
                "pictures. Intervals and certificates count the repeats as independent."
            )
        placed = open_memmap(
            features_file(folder, split), "w+", np.uint8, (len(rows), 3, size, size)
        )
        for place, row in enumerate(rows):
            placed[place] = pixels[row]
        placed.flush()
        columns[f"{split}-y"] = np.array([records[row].y for row in rows], np.int64)
        for attribute in catalogue.labels:
            columns[f"{split}-{attribute}"] = np.array(
                [records[r].attributes[attribute] for r in rows]
            )
    del pixels
    scratch.unlink()
    content_digest = f"sha256:{hashlib.sha256(b''.join(sorted(digests))).hexdigest()}"
    gallery = Gallery(
        columns, catalogue.labels, notes + catalogue.notes, {"images": content_digest}
    )
    gallery.save(folder)


def _list_skipped(skipped: dict[str, str], path: Path) -> None:
    """The names go to a file and not into the report, since UTKFace's hold a person's labels."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["reason", "record"])
        for name, reason in sorted(skipped.items()):
            log.warning("skipped %s: %s", name, reason)
            writer.writerow([reason, f"./{name}"])  # the prefix keeps it from being a formula


def _remarks(catalogue: Catalogue, found: int, skipped: dict[str, str]) -> list[str]:
    title, expected, notes = catalogue.title, catalogue.expected, []
    if expected and found < expected:
        notes.append(
            f"The copy of {title} is partial: it has {found:,} usable images, not {expected:,}."
        )
    if expected and found > expected:
        notes.append(
            f"The copy of {title} is not the published one: it has {found:,} usable images, not "
            f"{expected:,}."
        )
    if skipped:
        reasons = ", ".join(
            f"{r}: {count:,}" for r, count in sorted(Counter(skipped.values()).items())
        )
        notes.append(
            f"Skipped records of {title} ({reasons}) are listed in {SKIPPED}, beside its images."
        )
    return notes

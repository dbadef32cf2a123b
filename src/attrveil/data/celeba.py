"""CelebA (Liu et al. 2015). The target is its 40 attributes, and the identity is hidden."""

import csv
import hashlib
import zipfile
from collections import Counter

import chardet
import numpy as np

from attrveil.core.dataset import LabelNames
from attrveil.data.catalogue import Catalogue, Record
from attrveil.data.download import Remote, google_drive
from attrveil.errors import InputError

PAGE = "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html"
ATTRIBUTES, IDENTITIES, IMAGES = FILES = (
    Remote(
        "list_attr_celeba.txt",
        google_drive("0B7EVK8r0v71pblRyaVFSWGxPY0U", "0-YW2qIuRcWHy_1C2VaRGL3Q"),
        "md5:75e246fa4810816ffd6ee81facbd244c",
        page=PAGE,
    ),
    Remote(
        "identity_CelebA.txt",
        google_drive("1_ee_0u7vcNLOfNLegJRHmolfH5ICW-XS"),
        "md5:32bd1bd63d3c78cd57e08160ec5ed1e2",
        page=PAGE,
    ),
    Remote(
        "img_align_celeba.zip",
        google_drive("0B7EVK8r0v71pZjFTYXZWM3FlRnM", "0-dYn9z10tMJOBAkviAcfdyQ"),
        "md5:00d2c5bc6d35e252742224ab0c1e8fcb",
        others=("https://s3.amazonaws.com/pytorch-tutorial-assets/img_align_celeba.zip",),
        page=PAGE,
    ),
)
# Digests of the published label files' rows, with single spaces between all words.
CONTENT = {ATTRIBUTES.name: "1f5fb4c64b99937d", IDENTITIES.name: "8f29374c94a85deb"}
SIZE, WHOLE = 128, 202_599
LABELS = {"identity": LabelNames.numbered(40, 10_177, multilabel=True)}


def catalogue(files: zipfile.ZipFile, identities: int | None) -> Catalogue:
    """Each identity's images are split by themselves: the official partitions share no identity."""
    notes: list[str] = []
    names, signs = _table(files, ATTRIBUTES, notes)
    _, people = _table(files, IDENTITIES, notes)
    if not names:
        raise InputError(
            f"{ATTRIBUTES.name} has no line that names each column. {ATTRIBUTES.advice}"
        )
    person_of, skipped = {}, {}
    for name in sorted(set(files.namelist()) - set(CONTENT)):
        row, person = signs.get(name, []), " ".join(people.get(name, []))
        if len(row) == len(names) and set(row) <= {"-1", "1"} and person.isdecimal():
            person_of[name] = int(person)
        else:
            skipped[name] = "no valid labels"

    kept = sorted(person for person, _ in Counter(person_of.values()).most_common(identities))
    number = {person: index for index, person in enumerate(kept)}
    records = [
        Record(name, np.array(signs[name]) == "1", {"identity": number[person]}, pool=person)
        for name, person in person_of.items()
        if person in number
    ]
    if identities:
        notes.append(
            f"CelebA is scaled down to the {len(kept):,} identities that have the most of this "
            f"copy's {len(person_of):,} images. A whole copy has {WHOLE:,}."
        )
    labels = {"identity": LabelNames(names, [str(person) for person in kept], multilabel=True)}
    expected = None if identities else WHOLE
    return Catalogue(
        "CelebA", records, labels, files.read, skipped=skipped, notes=notes, expected=expected
    )


def _table(
    files: zipfile.ZipFile, remote: Remote, notes: list[str]
) -> tuple[list[str], dict[str, list[str]]]:
    """The names of the columns, and each image's row."""
    raw = files.read(remote.name)
    text = raw.decode(chardet.detect(raw)["encoding"] or "utf-8", "replace")
    lines = [words for line in text.splitlines() if (words := _cells(line))]
    rows = {words[0]: words[1:] for words in lines if words[0].endswith(".jpg")}
    if not rows:
        raise InputError(f"{remote.name} has no line for any image. {remote.advice}")
    content = " ".join(f"{name} {' '.join(rows[name])}" for name in sorted(rows))
    if hashlib.sha256(content.encode()).hexdigest()[:16] != CONTENT[remote.name]:
        notes.append(f"This copy's {remote.name} differs from the published one.")
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    # The images' own column may have a name. With any more, the names would not line up.
    headers = (line for line in lines[:3] if line[0] not in rows and len(line) - width in (0, 1))
    return next(headers, [])[-width:], rows


def _cells(line: str) -> list[str]:
    """The publisher separates cells by spaces. Copies may be CSV, with whole numbers as `1.0`."""
    delimiter = next((mark for mark in ";," if mark in line), None)
    cells = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split()
    tidy = [cell.strip('" \t').removesuffix(".0") for cell in cells]
    return [cell for cell in tidy if cell]

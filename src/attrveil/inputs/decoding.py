"""A text file, perhaps gzipped, as lines."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer

from attrveil.errors import InputError
from attrveil.inputs import limits

BLOCK, BLOCKS_SEARCHED = 2**20, 512
UNICODE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
OTHER_ALPHABETS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "cp950", "gb18030"]
FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}")  # Western languages have no such run


def unpacked(path: Path) -> io.BufferedReader | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def blocks(path: Path) -> Iterator[bytes]:
    with unpacked(path) as file:
        yield from iter(partial(file.read, BLOCK), b"")


def lines_of(path: Path, encoding: str | None, notes: list[str]) -> Iterator[str]:
    if not encoding:
        encoding = _likely_encoding(path)
        if encoding != "utf-8":
            notes.append(f"{path.name} was taken to be in {encoding}. --encoding changes that.")
    with io.TextIOWrapper(unpacked(path), encoding, newline="") as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, limits.MAX_LINE), ""), 1):
                if len(line) == limits.MAX_LINE:
                    raise InputError(
                        f"{path}, line {number} is over {limits.MAX_LINE:,} characters long"
                    )
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError as error:
            raise InputError(
                f"{path} is not all in {encoding}. Name its encoding with --encoding; or, if it "
                "mixes several, save it again as UTF-8."
            ) from error


def _likely_encoding(path: Path) -> str:
    """A detector that may choose freely misreads accents and symbols, so it gets a short list."""
    start = next(blocks(path), b"")
    if start.count(0, 0, 4096) > len(start[:4096]) // 1000:
        sample, candidates = start, UNICODE
    else:
        sample = next((b for b in islice(blocks(path), BLOCKS_SEARCHED) if not b.isascii()), b"")
        as_utf_8 = codecs.getincrementaldecoder("utf-8")("ignore").decode(sample)
        if 2 * _beyond_ascii(as_utf_8.encode()) >= _beyond_ascii(sample):
            return "utf-8"
        lines = filter(FOREIGN_WORD.search, sample.splitlines())
        sample, candidates = b"\n".join(islice(lines, 200)), OTHER_ALPHABETS
        if not sample:
            return "cp1252"
    best = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=1).best()
    if not best:
        raise InputError(
            f"{path} is not text in a known encoding. Name one with --encoding, or give .xlsx, "
            "Parquet, .npy, .npz or a folder."
        )
    return best.encoding


def _beyond_ascii(raw: bytes) -> int:
    return len(raw.translate(None, bytes(range(128))))

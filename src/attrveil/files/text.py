"""A text file, perhaps gzipped, as lines."""

import gzip
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import chardet

from attrveil.errors import InputError
from attrveil.files import limits
from attrveil.notices import Notice, RefusalError, notice

BLOCK, LINES_SEARCHED, SAMPLE_LINES, START = 2**20, 5_000_000, 200, 256
USUAL = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
OTHER_ALPHABETS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "big5", "gb18030"]
WORD, UTF_8_ACCENT = rb"[\x80-\xff][\x40-\xff]*", rb"\xc3[\xa0-\xbf]"
FOREIGN_WORD = rb"([\x80-\xff])(?!\1\1)[\x80-\xff]{2}"  # a run of one symbol is none


def unpacked(path: Path) -> io.BufferedReader | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def blocks(path: Path) -> Iterator[bytes]:
    with unpacked(path) as file:
        yield from iter(partial(file.read, BLOCK), b"")


def refuse_large_text(path: Path, separator: str, width: int) -> None:
    """Counting bytes takes seconds where parsing would take minutes."""
    lines = separators = size = 0
    for block in blocks(path):
        lines += block.count(b"\n") or block.count(b"\r")
        separators += block.count(separator.encode())
        size += len(block)
        # Quoted cells can hold either, so each count can only be too high.
        limits.refuse_large(path, min(lines * width, lines + separators), size)


def lines_of(path: Path, encoding: str | None, notices: list[Notice]) -> Iterator[str]:
    if not encoding:
        encoding = _detected_encoding(path)
        if encoding not in ("utf-8", "utf-8-sig"):
            notices.append(notice("encoding_guessed", file=path.name, encoding=encoding))
    with io.TextIOWrapper(unpacked(path), encoding, newline="") as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, limits.MAX_LINE), ""), 1):
                if len(line) == limits.MAX_LINE:
                    raise InputError(f"{path}, line {number} is over {len(line):,} characters long")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError:
            raise RefusalError("wrong_encoding", file=path, encoding=encoding) from None


def _detected_encoding(path: Path) -> str:
    """The detector gets the lines that are not plain ASCII, or the start of a file in UTF-16."""
    with unpacked(path) as file:
        if 0 not in (sample := file.read(START)):
            file.seek(0)
            lines = islice(iter(partial(file.readline, limits.MAX_LINE), b""), LINES_SEARCHED)
            sample = b"".join(islice((line for line in lines if not line.isascii()), SAMPLE_LINES))
    candidates = USUAL  # given a free choice, it takes a lone accent for another alphabet's letter
    words = re.findall(WORD, sample)
    if 0 not in sample and len(re.findall(FOREIGN_WORD, sample)) > len(words) / 8:
        # A few categories that repeat among numbers would look like no language.
        sample = b"".join(dict.fromkeys(words))
        candidates = USUAL + OTHER_ALPHABETS
    found = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if not found:
        raise RefusalError("not_text", file=path)
    if found == "cp1252" and re.search(UTF_8_ACCENT, sample):
        raise RefusalError("wrong_encoding", file=path, encoding="utf-8")
    return found

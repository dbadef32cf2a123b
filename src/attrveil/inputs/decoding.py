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
# In a Western language, accents stand among plain letters, and a run of symbols repeats one.
FOREIGN_WORD = re.compile(rb"([\x80-\xff])(?!\1\1)[\x80-\xff]{2,}")


def unpacked(path: Path) -> io.BufferedReader | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def blocks(path: Path) -> Iterator[bytes]:
    with unpacked(path) as file:
        yield from iter(partial(file.read, BLOCK), b"")


def refuse_large_text(path: Path, delimiter: str, width: int) -> None:
    """Counting bytes takes seconds where parsing would take minutes."""
    lines = delimiters = size = 0
    for block in blocks(path):
        lines += block.count(b"\n") or block.count(b"\r")
        delimiters += block.count(delimiter.encode())
        size += len(block)
        # Quoted cells can hold either, so each count can only be too high.
        limits.refuse_large(path, min(lines * width, lines + delimiters), size)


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
        if found := _detected(start, UNICODE):
            return found
        raise InputError(
            f"{path} is not text in a known encoding. Name one with --encoding, or give .xlsx, "
            "Parquet, .npy, .npz or a folder."
        )
    block = next((b for b in islice(blocks(path), BLOCKS_SEARCHED) if not b.isascii()), b"")
    as_utf_8 = codecs.getincrementaldecoder("utf-8")("ignore").decode(block)
    if 2 * _beyond_ascii(as_utf_8.encode()) >= _beyond_ascii(block):
        return "utf-8"
    if _beyond_ascii(FOREIGN_WORD.sub(b"", block)) > 0.75 * _beyond_ascii(block):
        return "cp1252"
    lines = islice(filter(FOREIGN_WORD.search, block.splitlines()), 200)
    return _detected(b"\n".join(lines), OTHER_ALPHABETS) or "cp1252"


def _detected(sample: bytes, candidates: list[str]) -> str | None:
    best = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=1).best()
    return best.encoding if best else None


def _beyond_ascii(raw: bytes) -> int:
    return len(raw.translate(None, bytes(range(128))))

"""A user's file of any supported kind, as chunks of one table."""

import hashlib
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

import pandas as pd
import pyarrow as pa

from attrveil.errors import InputError, unknown
from attrveil.inputs import grids, limits, vectors
from attrveil.inputs.delimited import text_rows
from attrveil.inputs.formats import Format, format_of
from attrveil.inputs.json_lines import json_tables
from attrveil.inputs.parquet import parquet_tables
from attrveil.inputs.texts import TextModel, refuse_taken_names
from attrveil.inputs.values import decimal_mark, fold
from attrveil.inputs.workbooks import Workbook

DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    SyntaxError,
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
)


class ImageModel(NamedTuple):
    """The pretrained model that turns a folder's images into vectors."""

    folder: Path
    size: int  # the side of the images that it gets


@dataclass
class Source:
    path: Path
    labels: Path | None = None  # a table that goes with embeddings or images
    header: bool | None = None  # by default, judged from the first rows
    decimal: str | None = None  # by default, judged from the first chunk and then kept
    encoding: str | None = None  # by default, judged from the bytes
    model: ImageModel | TextModel | None = None
    notes: list[str] = field(default_factory=list)
    knows_types: bool = False  # set on reading: what this file holds as text is meant to be text
    workbook: Workbook | None = None  # set on reading one

    shows_order: ClassVar[bool] = True  # whoever gets a file also sees the order of its rows

    @property
    def has_images(self) -> bool:
        return self.path.is_dir()

    @property
    def has_vectors(self) -> bool:
        return self.has_images or self.path.suffix.lower() in (".npy", ".npz")

    @property
    def unread(self) -> list[str]:
        """What else someone who gets the file would see."""
        return self.workbook.unread if self.workbook else []

    def digest(self) -> str:
        """The file's SHA-256; or, for a folder, that of its files' digests, sorted by name."""
        if not self.path.is_dir():
            return _sha256(self.path)
        files = sorted(file for file in self.path.rglob("*") if file.is_file())
        return hashlib.sha256("".join(map(_sha256, files)).encode()).hexdigest()

    def features(self, table: pd.DataFrame) -> list[str]:
        """The columns that describe a row. Those of a label table do not."""
        return [n for n in table if not self.has_vectors or n.startswith(vectors.DIMENSION)]

    def with_embeddings(self, table: pd.DataFrame, text: Sequence[str]) -> pd.DataFrame:
        """The table, followed by the dimensions of its text columns' embeddings."""
        if not text:
            return table
        assert isinstance(self.model, TextModel)
        columns = {name: table[find_column(table, name)] for name in text}
        for name in text:
            refuse_taken_names(name, table.columns)
        width = table.shape[1] + len(text) * self.model.sentences.width
        if width * len(table) > limits.MAX_CELLS:
            raise InputError(
                f"with their embeddings, the rows have over {limits.MAX_CELLS:,} cells. Give at "
                f"most {limits.MAX_CELLS // width:,} rows."
            )
        embeddings = [self.model.embed(cells, name, self.notes) for name, cells in columns.items()]
        return pd.concat([table, *embeddings], axis=1)

    def read(self, expected: Collection[str] = (), usual_decimal: str = ".") -> pd.DataFrame:
        chunks, cells = [], 0
        for chunk in self.chunks(expected, usual_decimal, whole=True):
            chunks.append(chunk)
            cells += chunk.size
            limits.refuse_large(self.path, cells)
        return pd.concat(chunks)

    def chunks(
        self, expected: Collection[str] = (), usual_decimal: str = ".", whole: bool = False
    ) -> Iterator[pd.DataFrame]:
        """The table in parts.

        Args:
            expected: the names of some columns, which help to find the header.
            whole: all parts will be held at once, so that too large a file is refused at the start.
        """
        empty = True
        try:
            for chunk in self._chunks(expected, whole):
                limits.refuse_wide(self.path, chunk.shape[1])
                if len(chunk):
                    self.decimal = self.decimal or self._decimal(chunk, usual_decimal)
                    empty = False
                    yield from self._parts(chunk, whole)
                    if self.workbook:
                        self.workbook.forget(chunk.index[-1])
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"cannot read {self.path}: {getattr(error, 'strerror', None) or error}"
            ) from error
        if empty:
            raise InputError(f"{self.path} has no rows")

    def _parts(self, chunk: pd.DataFrame, whole: bool) -> Iterator[pd.DataFrame]:
        """A chunk grows when its texts are embedded, and so must start smaller."""
        if whole or not isinstance(self.model, TextModel):
            return iter([chunk])
        starts = range(0, len(chunk), limits.TEXT_ROWS)
        return (chunk.iloc[start : start + limits.TEXT_ROWS] for start in starts)

    def _decimal(self, chunk: pd.DataFrame, usual: str) -> str:
        mark, doubtful = decimal_mark(chunk)
        if doubtful and not mark:
            self.notes.append(
                f"The numbers in '{doubtful}' could have a decimal point or a decimal comma. "
                f"'{usual}' was taken as the decimal mark; --decimal changes that."
            )
        return mark or usual

    def _chunks(self, expected: Collection[str], whole: bool) -> Iterator[pd.DataFrame]:
        path = self.path
        if self.has_vectors:
            named = [name for name in expected if not name.startswith(vectors.DIMENSION)]
            table = None
            if self.labels:
                table = replace(self, path=self.labels, labels=None).read(named)
            if not path.is_dir():
                return vectors.array_tables(path, table, whole)
            if not isinstance(self.model, ImageModel):
                raise InputError(f"{path} is a folder, but a file was expected")
            from attrveil.inputs.images import image_tables  # no other input needs torch

            return image_tables(path, table, self.model.folder, self.model.size)
        if self.labels:
            raise InputError(
                f"a label table goes with .npy, .npz or a folder of images, not {path}"
            )
        kind = format_of(path)
        self.knows_types = kind is Format.PARQUET
        if kind is Format.PARQUET:
            return parquet_tables(path, whole)
        if kind is Format.JSON_LINES:
            self.decimal = self.decimal or "."
            return json_tables(path, self.encoding, whole, self.notes)
        if kind is Format.WORKBOOK:
            self.workbook = Workbook(path, self.notes)
            rows = self.workbook.rows()
        else:
            rows = text_rows(path, self.encoding, whole, expected, self.notes)
        return grids.tables(rows, path, self.header, expected, self.notes)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_column(table: pd.DataFrame, name: str, repeats_allowed: bool = False) -> str:
    """The column of exactly this name; or else the one that differs only in case or spaces."""
    found = [name] if name in table else [column for column in table if fold(column) == fold(name)]
    if not found:
        hint = unknown("column", name, table.columns[:60])
        if list(table.columns[:2]) == ["1", "2"]:
            raise InputError(f"{hint}. No header was found: use these numbers, or --header.")
        raise hint
    if len(found) > 1 or (f"{found[0]} (2)" in table and not repeats_allowed):
        raise InputError(f"several columns are called '{name}'. Rename or remove all but one.")
    return found[0]

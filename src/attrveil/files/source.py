"""A user's file of any supported kind, as one Table or in chunks."""

import hashlib
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import pyarrow as pa

from attrveil.core.disk import sha256_of
from attrveil.errors import InputError
from attrveil.files import grids, limits
from attrveil.files.arrays import DIMENSION, array_tables
from attrveil.files.column import Column
from attrveil.files.delimited import text_rows
from attrveil.files.formats import Format, format_of
from attrveil.files.images import Embed, image_tables
from attrveil.files.json_lines import json_tables
from attrveil.files.numbers import decimal_mark
from attrveil.files.options import FileOptions
from attrveil.files.parquet import parquet_tables
from attrveil.files.table import Table
from attrveil.files.text import lines_of
from attrveil.files.workbooks import sheet_tables
from attrveil.notices import Notice, RefusalError, notice

DAMAGE = OSError, EOFError, ValueError, KeyError, SyntaxError
LIBRARY_DAMAGE = zipfile.BadZipFile, zlib.error, pa.ArrowException


@dataclass
class Source:
    path: Path
    options: FileOptions = field(default_factory=FileOptions)
    embed_images: Embed | None = None
    notices: list[Notice] = field(default_factory=list)  # all that is to be said of these rows
    unread: list[str] = field(default_factory=list)  # what else one who gets the file would see
    label_columns: list[str] = field(default_factory=list)  # given beside the rows, not in them
    index: list[Column] = field(default_factory=list)  # of pandas, which a release gets back

    shows_order: ClassVar[bool] = True  # whoever gets a file also sees the order of its rows

    @property
    def has_vectors(self) -> bool:
        return self.path.is_dir() or self.path.suffix.lower() in (".npy", ".npz")

    def digest(self) -> str:
        """The file's SHA-256; or, for a folder, that of its files' digests, sorted by name."""
        if not self.path.is_dir():
            return sha256_of(self.path)
        files = sorted(file for file in self.path.rglob("*") if file.is_file())
        return hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()

    def features(self, table: Table) -> list[str]:
        """The columns that describe a row. Those of a label table do not."""
        return [name for name in table if not self.has_vectors or name.startswith(DIMENSION)]

    def read(self, expected: Collection[str] = (), usual: str | None = None) -> Table:
        chunks, cells = [], 0
        for chunk in self.chunks(expected, usual, whole=True):
            chunks.append(chunk)
            cells += chunk.cells.size
            limits.refuse_large(self.path, cells)
        return Table.stacked(chunks)

    def chunks(
        self, expected: Collection[str] = (), usual: str | None = None, whole: bool = False
    ) -> Iterator[Table]:
        """The table in parts.

        Args:
            expected: the names of some columns, which help to find the header.
            usual: the notation of an earlier table, for numbers that could be read in two ways.
            whole: all parts will be held at once, so that too large a file is refused at the start.
        """
        notation = None
        try:
            for chunk in filter(len, self._chunks(expected, whole)):
                limits.refuse_wide(self.path, chunk.cells.shape[1])
                if not notation:
                    notation = self.options.decimal or self._notation_of(chunk, usual or ".")
                yield replace(chunk, notation=notation)
        except InputError:
            raise
        except DAMAGE + LIBRARY_DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self.path}: {cause}") from error
        if not notation:
            raise InputError(f"{self.path} has no rows")

    def _notation_of(self, chunk: Table, usual: str) -> str:
        texts = ((n, chunk[n].stripped.texts) for n in chunk if not chunk[n].holds_numbers)
        mark, doubtful = decimal_mark(texts)
        if doubtful and not mark:
            self.notices.append(notice("decimal_guessed", doubtful, mark=usual))
        return mark or usual

    def _label_table(self, expected: Collection[str]) -> Table | None:
        if not self.options.labels:
            return None
        named = [name for name in expected if not name.startswith(DIMENSION)]
        options = self.options.model_copy(update={"labels": None})
        return Source(self.options.labels, options, notices=self.notices).read(named)

    def _chunks(self, expected: Collection[str], whole: bool) -> Iterator[Table]:
        path, options, notices = self.path, self.options, self.notices
        if path.is_dir() and self.embed_images:
            return image_tables(path, self._label_table(expected), self.embed_images)
        if path.is_dir():
            raise InputError(f"{path} is a folder, but a file was expected")
        if self.has_vectors:
            return array_tables(path, self._label_table(expected), whole)
        if options.labels:
            raise RefusalError("labels_of_a_table", file=path)

        def tables(rows: grids.Rows) -> Iterator[Table]:
            return grids.tables(rows, path, options.header, expected, notices)

        match format_of(path):
            case Format.PARQUET:
                return parquet_tables(path, whole)
            case Format.JSON_LINES:
                self.options = options.model_copy(update={"decimal": options.decimal or "."})
                return json_tables(path, lines_of(path, options.encoding, notices), whole)
            case Format.WORKBOOK:
                return sheet_tables(path, tables, notices, self.unread)
            case Format.DELIMITED:
                return tables(text_rows(path, options, whole, expected, notices))

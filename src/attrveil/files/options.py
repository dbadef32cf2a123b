"""The options that say how a file is read. Checking them imports nothing heavy."""

import io
from pathlib import Path

from pydantic import Field, field_validator

from attrveil.core.settings import Settings


class FileOptions(Settings):
    labels: Path | None = Field(None, description="The label table of embeddings or images.")
    header: bool | None = Field(None, description="Whether the table has one. Judged by default.")
    separator: str | None = Field(None, description="Of cells, as ';' or tab. Judged by default.")
    decimal: str | None = Field(None, description="The mark, '.' or ','. Judged by default.")
    encoding: str | None = Field(None, description="Of a text file, as cp1250. Judged by default.")

    @field_validator("separator")
    @classmethod
    def _must_be_one_character(cls, given: str | None) -> str | None:
        separator = "\t" if given in ("tab", r"\t") else given
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"must be one character, or the word tab, not '{given}'")
        return separator

    @field_validator("decimal")
    @classmethod
    def _must_be_a_mark(cls, given: str | None) -> str | None:
        if given not in (None, ".", ","):
            raise ValueError(f"must be '.' or ',', not '{given}'")
        return given

    @field_validator("encoding")
    @classmethod
    def _must_be_for_text(cls, given: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), given or "utf-8")
        except LookupError:
            raise ValueError(f"'{given}' is no encoding of text. Try utf-8 or cp1252.") from None
        return given

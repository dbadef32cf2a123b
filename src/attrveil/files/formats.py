"""Which kind of file something is, by its first bytes."""

import re
from enum import Enum, auto
from pathlib import Path

from attrveil.files.text import unpacked
from attrveil.notices import RefusalError


class Format(Enum):
    PARQUET = auto()
    WORKBOOK = auto()
    JSON_LINES = auto()
    DELIMITED = auto()


JSON_LINE = rb'(\xff\xfe|\xfe\xff)?[\s\0]*\{[ \0]*"'  # also in UTF-16
READ = {Format.PARQUET: rb"PAR1", Format.WORKBOOK: rb"PK\x03\x04", Format.JSON_LINES: JSON_LINE}
NOT_READ = {
    "an old or encrypted workbook": rb"\xd0\xcf\x11\xe0",
    "JSON": rb"\s*(\[\s*[\[{\]]|\{\s*\n)",
    "ARFF": rb"(\s*%[^\n]*\n)*\s*(?i:@relation)\s",
    "XML or HTML": rb"\s*<(?i:\?xml|!doctype|html|table)",
    "a PDF": rb"%PDF",
    "an SQLite database": rb"SQLite format",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "a Stata or SPSS file": rb"<stata_dta>|\$FL[23]",
    "a pickle": rb"\x80[\x02-\x05]",
    "packed with something other than gzip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
}
NOT_READ_ARCHIVES = {".zip": "a ZIP archive", ".ods": "an OpenDocument sheet"}


def format_of(path: Path) -> Format:
    with unpacked(path) as file:
        start = file.read(2**16).removeprefix(b"\xef\xbb\xbf")
    found = next((kind for kind, sign in READ.items() if re.match(sign, start)), Format.DELIMITED)
    other = next((name for name, sign in NOT_READ.items() if re.match(sign, start)), None)
    if found is Format.WORKBOOK:
        other = NOT_READ_ARCHIVES.get(path.suffix.lower())
    if other:
        raise RefusalError("format_not_read", file=path, format=other)
    return found

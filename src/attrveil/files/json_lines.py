"""JSON Lines as tables of text, so that no number is rounded and no date is respelt."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from attrveil.errors import InputError
from attrveil.files import limits
from attrveil.files.grids import chunks_of
from attrveil.files.headers import unique_names
from attrveil.files.table import Table
from attrveil.files.text import refuse_large_text
from attrveil.notices import RefusalError

FIRST_RECORDS = 10_000  # these decide the columns
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def json_tables(path: Path, lines: Iterator[str], whole: bool) -> Iterator[Table]:
    records = ((n, _record(line, path, n)) for n, line in enumerate(lines, 1) if line.strip())
    first, keys = [], dict[str, None]()
    for number, record in islice(records, FIRST_RECORDS):
        first.append((number, record))
        keys |= dict.fromkeys(record)
        limits.refuse_wide(path, len(keys))
        if len(first) * len(keys) > limits.CHUNK_CELLS:
            break
    if whole:
        refuse_large_text(path, ",", len(keys))

    def cells(number: int, record: dict[str, str]) -> list[str]:
        if late := record.keys() - keys.keys():
            raise RefusalError("late_key", late.pop(), file=path, line=number)
        return [record.get(key, "") for key in keys]

    rows = ((number, cells(number, record)) for number, record in chain(first, records))
    return chunks_of(rows, unique_names(list(keys)), path)


def _record(line: str, path: Path, number: int) -> dict[str, str]:
    try:
        record = DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {number} is not JSON: {error}") from None
    if not isinstance(record, dict):
        raise InputError(f"{path}, line {number} is not a JSON object")
    for key, value in record.items():
        if isinstance(value, list | dict):
            raise limits.nested_error(path, key)
        if not isinstance(value, str):
            record[key] = "" if value is None else json.dumps(value)
    return record

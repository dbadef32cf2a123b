"""JSON Lines as tables of text, so that no number is rounded and no date is respelt."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs import limits
from attrveil.inputs.decoding import lines_of, refuse_large_text
from attrveil.inputs.grids import next_chunk
from attrveil.inputs.headers import unique_names

FIRST_RECORDS = 10_000  # these decide the columns
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def json_tables(
    path: Path, encoding: str | None, whole: bool, notes: list[str]
) -> Iterator[pd.DataFrame]:
    lines = enumerate(lines_of(path, encoding, notes), 1)
    records = ((number, _record(line, path, number)) for number, line in lines if line.strip())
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
            raise InputError(
                f"{path}, line {number}: no earlier line has '{late.pop()}'. Add it to the first "
                "line, if only as null."
            )
        return [record.get(key, "") for key in keys]

    rows = ((number, cells(number, record)) for number, record in chain(first, records))
    while chunk := list(next_chunk(rows, len(keys))):
        numbers, table = zip(*chunk, strict=True)
        yield pd.DataFrame(table, list(numbers), unique_names(list(keys)), dtype="string[pyarrow]")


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

"""How much input is accepted. docs/input.md lists the same limits."""

from pathlib import Path

from attrveil.errors import InputError

MAX_COLUMNS = 4200
MAX_CELLS, MAX_BYTES = 100_000_000, 3 * 2**30  # of a table that is read whole, once unpacked
MAX_LINE, MAX_CELL = 4_000_000, 131_072  # characters
MAX_BLANK_ROWS = 1_100_000  # in a row. A spreadsheet may save every row of a sheet.
CHUNK_CELLS, CHUNK_CHARACTERS = 1_000_000, 100_000_000


def refuse_wide(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def nested_error(path: Path, column: str) -> InputError:
    return InputError(
        f"{path}: the column '{column}' holds lists or records. Give each part a column, or save "
        "vectors as .npy."
    )


def refuse_large(path: Path, cells: int, unpacked_bytes: int = 0) -> None:
    advice = "Give a random sample of its rows."
    if cells > MAX_CELLS:
        raise InputError(f"{path} has over {MAX_CELLS:,} cells. {advice}")
    if unpacked_bytes > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES // 2**30} GB. {advice}")

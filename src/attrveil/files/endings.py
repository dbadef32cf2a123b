"""The formats that can be written. This imports nothing heavy, so a mistake is refused at once."""

import re
from pathlib import Path

from attrveil.errors import InputError


def ending_of(path: Path) -> str:
    """The ending of the file's name, such as "csv.gz"."""
    ending = re.search(r"\.([ct]sv(\.gz)?|parquet|xlsx|npy)$", path.name.lower())
    if not ending:
        raise InputError(
            f"{path} must end in .csv, .tsv, .csv.gz, .tsv.gz, .parquet, .xlsx or .npy"
        )
    return ending[1]

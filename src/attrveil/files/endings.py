"""The formats that can be written. This imports nothing heavy, so a mistake is refused at once."""

import re
from pathlib import Path

from attrveil.notices import RefusalError


def ending_of(path: Path) -> str:
    """The ending of the file's name, such as "csv.gz"."""
    ending = re.search(r"\.([ct]sv(\.gz)?|parquet|xlsx|npy)$", path.name.lower())
    if not ending:
        raise RefusalError("unknown_ending", file=path)
    return ending[1]

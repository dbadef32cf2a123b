"""Obtain a dataset's original files."""

from pathlib import Path

from attrveil.data.sources import find_source
from attrveil.files import atomically, write_json
from attrveil.pipeline.layout import FORMAT_VERSION


def run(dataset: str, out: str, data_dir: str | None, download: bool) -> None:
    with atomically(Path(out)) as scratch:
        find_source(dataset).obtain(scratch, Path(data_dir) if data_dir else None, download)
        files = sorted(path.name for path in scratch.iterdir())
        write_json(scratch / "source.json", {"files": files}, FORMAT_VERSION)

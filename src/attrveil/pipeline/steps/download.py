"""Obtain a dataset's original files."""

from pathlib import Path

from attrveil.data import sources
from attrveil.data.originals import gather
from attrveil.files import atomically, write_json
from attrveil.pipeline.layout import FORMAT_VERSION, SOURCE


def run(dataset: str, copy: dict[str, str], out: str, data_dir: str | None, download: bool) -> None:
    folder = Path(data_dir) if data_dir else None
    with atomically(Path(out)) as scratch:
        if dataset in sources.IMAGE_SETS:
            gather(sources.image_source(dataset).FILES, dataset, folder, scratch)
        else:
            sources.table_source(dataset).obtain(scratch, folder, download)
        write_json(scratch / SOURCE, {"name": dataset, "copy": copy}, FORMAT_VERSION)

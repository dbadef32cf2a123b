"""Obtain a dataset's original files."""

from pathlib import Path

from attrveil.core.disk import atomically, write_json
from attrveil.data.originals import gather
from attrveil.data.sources import IMAGE_SETS, image_source, table_source
from attrveil.pipeline.layout import FORMAT_VERSION, SOURCE


def run(dataset: str, copy: dict[str, str], out: str, data_dir: str | None, download: bool) -> None:
    folder = Path(data_dir) if data_dir else None
    with atomically(Path(out)) as scratch:
        if dataset in IMAGE_SETS:
            gather(image_source(dataset).FILES, dataset, folder, scratch)
        else:
            table_source(dataset).obtain(scratch, folder, download)
        write_json(scratch / SOURCE, {"name": dataset, "copy": copy}, FORMAT_VERSION)

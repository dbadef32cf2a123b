"""Obtain a pretrained model's files."""

from pathlib import Path

from attrveil.core.disk import atomically, write_json
from attrveil.data.model_files import obtain_model
from attrveil.pipeline.layout import FORMAT_VERSION, SOURCE


def run(model: str, revision: str | None, copy: str | None, out: str) -> None:
    with atomically(Path(out)) as scratch:
        origin = obtain_model(model, revision, scratch)
        source = {"name": model, "origin": origin, "copy": copy}
        write_json(scratch / SOURCE, source, FORMAT_VERSION)

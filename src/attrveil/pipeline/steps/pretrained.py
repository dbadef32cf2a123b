"""Obtain a pretrained model's files."""

from pathlib import Path

from attrveil.files import atomically, write_json
from attrveil.networks.pretrained import obtain_model
from attrveil.pipeline.layout import FORMAT_VERSION, SOURCE


def run(model: str, revision: str | None, copy: str | None, out: str) -> None:
    with atomically(Path(out)) as scratch:
        origin = obtain_model(model, revision, scratch)
        write_json(
            scratch / SOURCE, {"name": model, "origin": origin, "copy": copy}, FORMAT_VERSION
        )

"""Write reports/<preset>/, and last the stamp that says it is current."""

import tempfile
from pathlib import Path
from typing import Any

from attrveil.files import read_json, remove, write_json
from attrveil.pipeline.layout import FORMAT_VERSION
from attrveil.report.build import build_report
from attrveil.report.published import Published


def run(
    aggregate: str,
    study: dict[str, Any],
    published: dict[str, Any],
    templates: str,  # their digest, given only so that they count in the key
    out: str,
    key: str,
) -> None:
    content, folder = read_json(Path(aggregate), FORMAT_VERSION), Path(out)
    for stamp in folder.glob(".stamp-*"):
        stamp.unlink()
    with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
        build_report(content, study, Published.model_validate(published), Path(scratch))
        remove(folder / "pictures")  # the new report may have none
        # Entry by entry, which spares whatever else the user keeps in the folder.
        for entry in list(Path(scratch).iterdir()):
            remove(folder / entry.name)
            entry.rename(folder / entry.name)
    record = {"key": key, "config": study, **content["provenance"], "data": content["datasets"]}
    write_json(folder / "provenance.json", record, FORMAT_VERSION)
    (folder / f".stamp-{key}").touch()

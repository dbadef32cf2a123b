"""Write reports/<preset>/, and last the stamp that says it is current."""

from pathlib import Path
from typing import Any

from attrveil.files import entries_of, read_json, write_json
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
    with entries_of(folder, outdated="pictures") as scratch:
        build_report(content, study, Published.model_validate(published), scratch)
    record = {"key": key, "config": study, **content["provenance"], "data": content["datasets"]}
    write_json(folder / "provenance.json", record, FORMAT_VERSION)
    (folder / f".stamp-{key}").touch()

"""Write reports/<preset>/, and the page that gathers all the reports."""

import pkgutil
from pathlib import Path
from typing import Any

from attrveil.core.disk import read_json
from attrveil.papers.published import Published
from attrveil.pipeline.layout import FORMAT_VERSION
from attrveil.pipeline.stamps import stamped
from attrveil.report.build import build_report
from attrveil.report.overview import write_overview
from attrveil.report.results import Results


def run(
    aggregate: str,
    study: dict[str, Any],
    chapters: list[tuple[str, list[str]]],  # each paper's function, and its experiments
    published: dict[str, Any],
    templates: str,  # their digest, given only so that they count in the key
    out: str,
    key: str,
) -> None:
    content, folder = read_json(Path(aggregate), FORMAT_VERSION), Path(out)
    results = Results(content["rows"], content["datasets"], study, content["analyses"])
    figures = Published.model_validate(published)
    record = {"config": study, **content["provenance"], "data": content["datasets"]}
    with stamped(folder, key, record) as scratch:
        written = [
            pkgutil.resolve_name(write_chapter)(results.of(experiments), figures, scratch)
            for write_chapter, experiments in chapters
        ]
        build_report(results, written, figures.setups, content["provenance"], scratch)
    write_overview(folder)

"""The folder that `audit` and `protect` write."""

from pathlib import Path
from typing import Any, NamedTuple

from attrveil.core.disk import entries_of, read_json, write_json
from attrveil.protection.paths import AUDIT, ENCODER, PAGE, OutFolder
from attrveil.protection.saved import SavedProtection

FORMAT_VERSION = 1


class Report(NamedTuple):
    figures: dict[str, Any]  # the content of audit.json
    page: str

    @staticmethod
    def load(folder: Path) -> "Report":
        page = (folder / PAGE).read_text("utf-8") if (folder / PAGE).exists() else ""
        return Report(read_json(folder / AUDIT, FORMAT_VERSION), page)


def write_folder(
    report: Report,
    out: OutFolder,
    protection: SavedProtection | None = None,
    model: Path | None = None,
) -> None:
    with out.locked(), entries_of(out.path, outdated=ENCODER) as scratch:
        write_json(scratch / AUDIT, report.figures, FORMAT_VERSION)
        if report.page:
            (scratch / PAGE).write_text(report.page, encoding="utf-8")
        if protection:
            protection.save(scratch, model)

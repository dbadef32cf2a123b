"""The folder that `audit` and `protect` write."""

from pathlib import Path
from typing import Any

from attrveil.errors import InputError
from attrveil.files import entries_of, write_json
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.source import Source
from attrveil.protection.assessing import Figures
from attrveil.protection.saved import ENCODER, Protection
from attrveil.report.audit_page import audit_page

FORMAT_VERSION = 1
VOCABULARY = (
    *("dataset", "sensitive", "method", "setting", "lambda", "release", "seed", "status"),
    *("task_accuracy", "joint_error", "own_adversary_accuracy", "attack_accuracy"),
    *("attack_advantage", "majority_accuracy", "task_only_accuracy"),
    *("certified_accuracy", "certified_advantage"),
)


def summary(
    source: Source, cohort: Cohort, found: list[Figures], seed: int, budget: float | None
) -> Figures:
    """The top level has the attribute that leaks the most."""
    worst = max(
        found, key=lambda f: (f.get("certified_advantage", 0), f.get("attack_advantage", 0))
    )
    roles = cohort.roles
    return (
        dict.fromkeys(VOCABULARY)
        | worst
        | {
            "dataset": source.path.name,
            "target": roles.target.name if roles.target else None,
            "seed": seed,
            "status": "ok",
            "max_advantage": budget,
            "rows": dict(
                zip(("train", "validation", "test"), map(len, cohort.splits), strict=True)
            ),
            "attributes": found,
            "kept": cohort.kept,
            "not_certified": {
                label.name: list(label.left_out) for label in roles.sensitive if label.left_out
            },
            "notes": [*source.notes, *cohort.notes],
        }
    )


def check_out(out: Path, precious: str | None) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and --out needs a folder")
    if (out / ENCODER).exists() and precious:
        raise InputError(f"writing to {out} would replace {precious}")
    if not (out / "audit.json").exists() and any(
        (out / name).exists() for name in (ENCODER, "index.html")
    ):
        raise InputError(f"{out} holds files that attrveil did not write, and would replace")


def write_folder(
    result: dict[str, Any],
    out: Path,
    protection: Protection | None = None,
    model: Path | None = None,
) -> Figures:
    with entries_of(out, outdated=ENCODER) as scratch:
        write_json(scratch / "audit.json", result, FORMAT_VERSION)
        (scratch / "index.html").write_text(audit_page(result), encoding="utf-8")
        if protection:
            protection.save(scratch, model)
    return result | {"page": out / "index.html"}

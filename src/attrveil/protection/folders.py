"""The folder that `audit` and `protect` write."""

import datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from attrveil.core.dataset import SPLITS
from attrveil.core.files import entries_of, write_json
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.source import Source
from attrveil.protection.outcome import Leak, Outcome, Verdict
from attrveil.protection.page import audit_page
from attrveil.protection.paths import AUDIT, ENCODER, PAGE, OutFolder
from attrveil.protection.saved import Protection

FORMAT_VERSION = 1


class Conclusion(NamedTuple):
    """What a command tells its user."""

    notes: list[str]
    verdict: Verdict
    page: Path | None  # None if the folder was left as it was


def outcome_of(
    source: Source, cohort: Cohort, leaks: list[Leak], seed: int, budget: float | None
) -> Outcome:
    roles = cohort.roles
    return Outcome(
        dataset=source.path.name,
        target=roles.target.name if roles.target else None,
        seed=seed,
        max_advantage=budget,
        rows={name: len(rows) for name, rows in zip(SPLITS, cohort.splits, strict=True)},
        attributes=leaks,
        kept=cohort.kept,
        not_certified={one.name: list(one.left_out) for one in roles.sensitive if one.left_out},
        notes=[*source.notes, *cohort.notes],
        caveats=cohort.caveats,
        people=int(cohort.people.max()) + 1,
        people_repeat=cohort.repeats is not None,
        id=cohort.id,
        date=datetime.date.today().isoformat(),
        version=version("attrveil"),
        digest=source.digest(),
        given=[label.name for label in roles.given] or None,
    )


def write_folder(
    outcome: Outcome,
    verdict: Verdict,
    out: OutFolder,
    protection: Protection | None = None,
    model: Path | None = None,
) -> Conclusion:
    with out.locked(), entries_of(out.path, outdated=ENCODER) as scratch:
        write_json(scratch / AUDIT, outcome.as_dict() | verdict.as_dict(), FORMAT_VERSION)
        (scratch / PAGE).write_text(audit_page(outcome, verdict), encoding="utf-8")
        if protection:
            protection.save(scratch, model)
    return Conclusion(outcome.notes, verdict, out.path / PAGE)

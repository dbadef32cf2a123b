"""audit.json and its page."""

import datetime
import json
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from attrveil.core.dataset import SPLITS
from attrveil.core.disk import read_json, write_json
from attrveil.core.formatting import FILTERS
from attrveil.core.migrations import migrated_audit
from attrveil.files.source import Source
from attrveil.findings.audit_verdict import class_finding
from attrveil.findings.outcome import ROW_ORDER, Finding, Leak, Outcome, Verdict
from attrveil.inputs.cohort import Cohort
from attrveil.notices import CAVEATS, Gravity, Notice, among, notice, worded
from attrveil.report.rendering import render

AUDIT, PAGE, FORMAT_VERSION = "audit.json", "index.html", 3


class Report(NamedTuple):
    figures: dict[str, Any]  # the content of audit.json, as plain JSON values
    page: str

    @staticmethod
    def of(outcome: Outcome, verdict: Verdict) -> "Report":
        notices = [*verdict.notices, *among(outcome.notices, Gravity.NOTE)]
        figures = outcome.as_dict() | {
            "verdict": worded(verdict.notices),
            "met": verdict.met,
            "finding": verdict.finding,
            "advice": worded(among(notices, Gravity.ADVICE)),
            "caveats": worded(among(notices, *CAVEATS)),
            "notes": worded(among(notices, Gravity.NOTE)),
            "notices": list(map(asdict, notices)),
        }
        figures = json.loads(json.dumps(figures))
        return Report(figures, _page(figures, outcome, verdict))

    @staticmethod
    def load(folder: Path) -> "Report":
        page = (folder / PAGE).read_text("utf-8") if (folder / PAGE).exists() else ""
        return Report(migrated_audit(read_json(folder / AUDIT, FORMAT_VERSION)), page)

    def save(self, folder: Path) -> None:
        write_json(folder / AUDIT, self.figures, FORMAT_VERSION)
        if self.page:
            (folder / PAGE).write_text(self.page, "utf-8")

    def notices(self, *gravities: Gravity) -> list[Notice]:
        return among((Notice(**fields) for fields in self.figures["notices"]), *gravities)

    @property
    def is_useful(self) -> bool:
        return self.figures["status"] not in ("collapsed", "over budget")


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
        notices=[*source.notices, *cohort.notices, *_caveats(leaks, cohort)],
        people=int(cohort.people.max()) + 1,
        people_repeat=cohort.people_repeat,
        id=cohort.id,
        date=datetime.date.today().isoformat(),
        version=version("attrveil"),
        digest=source.digest(),
        given=[label.name for label in roles.given] or None,
    )


def _page(figures: dict[str, Any], outcome: Outcome, verdict: Verdict) -> str:
    leaks, in_doubt = outcome.attributes, among(verdict.notices, Gravity.DOUBT, Gravity.UNGRADED)
    # The opening is never green, as no result rules out every leak.
    is_settled = verdict.finding in (None, Finding.WITHIN_BUDGET, Finding.NONE_FOUND)
    tone = "calm" if is_settled and verdict.useful and not in_doubt else "doubt"
    unproved = [leak for leak in leaks if leak.budgeted_advantage is None]
    if verdict.finding is Finding.LEAKS or any(leak.is_read for leak in unproved):
        tone = "alarm"
    bound = max(leak.certified_advantage or 0 for leak in leaks)
    return render(
        "findings/page.html",
        result=figures,
        lead_tone=tone,
        plain_bound=None if bound in (0, 1) or outcome.absent_classes or in_doubt else bound,
        class_findings=[[class_finding(one, leak) for one in leak.classes or ()] for leak in leaks],
        row_order=ROW_ORDER,
        write=FILTERS,
    )


def _caveats(leaks: list[Leak], cohort: Cohort) -> Iterator[Notice]:
    """What the figures do not cover."""
    for leak in leaks:
        if leak.kept_with_release and leak.kept_alone:
            together, alone = leak.kept_with_release.advantage, leak.kept_alone.advantage.value
            singly = {one.column: one.advantage for one in leak.kept_alone.columns or ()}
            figures = {"together": together, "alone": alone, "singly": singly}
            yield notice("kept_columns", *cohort.kept, hidden=leak.sensitive, **figures)
        for one in (leak.before or leak).telling_besides or ():
            kind = "order_leaks" if one.column == ROW_ORDER else "id_leaks"
            yield notice(kind, one.column, hidden=leak.sensitive, advantage=one.advantage)
    # An exact guarantee covers every combination as it is.
    if leaks[1:] and not (cohort.roles.combined or leaks[0].assessment.bounds.guarantee):
        yield notice("combination_not_judged", *cohort.attributes)

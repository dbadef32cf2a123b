"""What an audit found, as Python callers get it."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from attrveil.api.arguments import ARGUMENTS
from attrveil.findings.report import Report
from attrveil.notices import CAVEATS, Gravity, Notice, notice, worded


@dataclass(frozen=True)
class Audit:
    """What the strongest attacker achieved on held-out rows, with 95% intervals.

    These are lower bounds on the leak: a failed attack is no proof of safety. The fields are named
    as in audit.json, and are None where they do not apply. With several attributes they are those
    of the one with the largest certified advantage, or else the largest measured one, and
    `exposed_people` is the most of any. A notebook shows the page.
    """

    verdict: str
    attack_accuracy: float
    attack_accuracy_low: float
    attack_accuracy_high: float
    attack_advantage: float
    attack_advantage_low: float
    attack_advantage_high: float
    majority_accuracy: float
    exposed_class: str
    finding: str | None = None
    exposed_people: int | None = None  # who can be identified almost surely
    unexamined_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the figures do not cover. Each is a warning too.
    sensitive: str = ""
    met: bool | None = None  # whether the budget is shown to be met
    advice: tuple[str, ...] = ()
    certified_advantage: float | None = None
    certified_advantage_given: float | None = None
    task_accuracy: float | None = None
    task_auc: float | None = None
    task_error: float | None = None
    task_rank_correlation: float | None = None
    use_kept: float | None = None
    neighbours_kept: float | None = None
    # A dict for each column: what it gives away unprotected, and how like it its stand-ins are.
    columns: tuple[dict[str, Any], ...] = field(default=(), hash=False)
    column_likeness: tuple[dict[str, Any], ...] = field(default=(), hash=False)
    before: "Audit | None" = field(default=None, repr=False)  # the same rows without protection
    attributes: dict[str, "Audit"] = field(default_factory=dict, repr=False, hash=False)
    page: str = field(default="", repr=False, compare=False)

    def _repr_html_(self) -> str | None:
        """In a frame, so that the page's styles do not reach the notebook."""
        style = "width:100%;height:40em;border:0;background:white"
        frame = f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'
        return frame if self.page else None


def audit_from(report: Report, further: Sequence[Notice] = ()) -> Audit:
    figures, notes = report.figures, [*report.notices(*CAVEATS, Gravity.NOTE), *further]
    if figures["method"] and figures["certified_advantage"] is None and "guarantee" not in figures:
        notes.append(notice("not_certified"))
    shared = {
        "verdict": " ".join(worded(report.notices(Gravity.FINDING, *CAVEATS), ARGUMENTS)),
        "advice": worded(report.notices(Gravity.ADVICE), ARGUMENTS),
        "notes": worded(notes, ARGUMENTS),
        "unexamined_columns": figures.get("unexamined_columns"),
        "page": report.page,
    }
    attributes = {one["sensitive"]: _audit(one | shared) for one in figures["attributes"]}
    return _audit(figures | shared | {"attributes": attributes})


def _audit(figures: dict[str, Any]) -> Audit:
    if before := figures.get("before"):
        unprotected = _audit(before | {"verdict": ""})
        figures = figures | {"before": unprotected, "columns": unprotected.columns}
    found: dict[str, Any] = {}
    for entry in fields(Audit):
        value = figures.get(entry.name)
        if value is not None or entry.name.startswith(("attack_", "exposed_class")):
            found[entry.name] = tuple(value) if isinstance(value, list) else value
    return Audit(**found)

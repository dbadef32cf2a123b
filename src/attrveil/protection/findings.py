"""What `audit` and `protect` conclude, for the commands and for Python."""

import datetime
import json
from importlib.metadata import version
from typing import NamedTuple

from attrveil.core.dataset import SPLITS
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.source import Source
from attrveil.protection.folders import Report
from attrveil.protection.outcome import Leak, Outcome, Verdict
from attrveil.protection.page import audit_page


class Findings(NamedTuple):
    outcome: Outcome
    verdict: Verdict

    def report(self) -> Report:
        """Its figures are plain JSON values, just as they are when read from a folder."""
        figures = json.loads(json.dumps(self.outcome.as_dict() | self.verdict.as_dict()))
        return Report(figures, audit_page(self.outcome, self.verdict))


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

"""What a paper contributes to a report's page."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from attrveil.report.side_by_side import Pair
from attrveil.report.significance import NEAR
from attrveil.report.text_table import TextTable, Toned
from attrveil.report.wording import COMMON, Finding, Verdict


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    subject: str  # the paper, in a line
    own_adversary: str  # what that term means in this paper
    scale: str
    findings: list[Finding]  # the most important first
    verdicts: list[Verdict]
    pairs: list[Pair]  # each published figure, with ours
    body: Markup

    @cached_property
    def tallies(self) -> dict[str, Counter[str]]:
        """By topic, how many of its tests had each outcome."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for verdict in self.verdicts:
            counts[verdict.topic][verdict.outcome] += 1
        return counts


def claims_table(verdicts: list[Verdict]) -> TextTable:
    cells = {
        True: Toned("held", "held"),
        False: Toned("did not hold", "miss"),
        None: "inconclusive",
    }
    rows = [[verdict.claim, cells[verdict.held], verdict.evidence] for verdict in verdicts]
    return TextTable(COMMON.text("claims_table", NEAR), ["Claim", "Verdict", "Evidence"], rows, 3)

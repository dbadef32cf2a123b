"""Putting facts into words. Python decides what is true, and a template's macro says it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from attrveil.report.rendering import environment

Answer = bool | None  # None if the seeds cannot tell


class Finding(NamedTuple):
    claim: str
    evidence: list[str]  # the page shows the first, and folds the rest away


class Verdict(NamedTuple):
    topic: str  # a few words, shared by the claims that a summary counts together
    claim: str
    held: Answer
    evidence: str
    explanation: str = ""  # of why it did not hold

    @property
    def outcome(self) -> str:
        """As summary.json names it."""
        failed = "explained" if self.explanation else "failed"
        return {True: "held", False: failed, None: "inconclusive"}[self.held]


@dataclass(frozen=True)
class Wording:
    """A template of macros. They give plain text, in which a ¶ begins the next part."""

    template: str

    def parts(self, macro: str, *facts: Any, **named: Any) -> list[str]:
        macros = environment(trim=False).get_template(self.template).module
        parts = getattr(macros, macro)(*facts, **named).split("¶")
        return [" ".join(part.split()) for part in parts if part.strip()]

    def text(self, macro: str, *facts: Any, **named: Any) -> str:
        return " ".join(self.parts(macro, *facts, **named))

    def finding(self, macro: str, *facts: Any, **named: Any) -> Finding:
        claim, *evidence = self.parts(macro, *facts, **named)
        return Finding(claim, evidence)

    def verdict(self, macro: str, held: Answer, *facts: Any, **named: Any) -> Verdict:
        topic, claim, *evidence = self.parts(macro, *facts, **named)
        return Verdict(topic, claim, held, " ".join(evidence))


COMMON = Wording("report/templates/wording.jinja")

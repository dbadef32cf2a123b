"""What a paper contributes to a report's page."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from attrveil.report.verdicts import Verdict


class Finding(NamedTuple):
    claim: str
    evidence: list[str]  # the page shows the first, and folds the rest away


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    subject: str  # the paper, in a line
    scale: str
    findings: list[Finding]  # the most important first
    verdicts: list[Verdict]
    own_adversary: str  # what that term means in this paper
    body: Markup


def unprotected(release: pd.Series) -> str:
    """A sentence on what the models behind a release achieve by themselves, if that is known."""
    if pd.isna(accuracy := release.get("unprotected_task_accuracy")):
        return ""
    auc = release.get("unprotected_task_auc")
    with_auc = "" if pd.isna(auc) else f" and AUC {auc:.3f}"
    return f"Unprotected, its own models have {accuracy:.1%}{with_auc}. "

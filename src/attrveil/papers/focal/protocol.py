"""The focal paper's protocol: its adversary is a probe, fitted afterwards on the frozen release."""

from collections.abc import Sequence
from typing import Any

from attrveil.core.assessment import Assessment
from attrveil.evaluation.attackers import Attacker
from attrveil.evaluation.measures import own_adversary
from attrveil.evaluation.protocol import Evidence, Protocol
from attrveil.papers.focal.probes import Probes


class FocalProtocol(Protocol):
    most_tree_work = 10**9  # affordable only because the probes add two deep attackers

    def __init__(self, dropout: float, epochs: int, attackers: Sequence[str] = ()) -> None:
        super().__init__(attackers)
        self._probes = Probes(dropout, epochs)

    def probes(self) -> dict[str, Attacker]:
        return {"normal": self._probes.normal, "strong": self._probes.strong}

    def measures(self, evidence: Evidence, assessment: Assessment) -> dict[str, Any]:
        attack = assessment.attack
        if not attack.probe_accuracies:  # codes are not probed
            return own_adversary(evidence)
        cut_short, self._probes.cut_short = self._probes.cut_short, 0
        return {
            "probes_cut_short": cut_short,
            "own_adversary_accuracy": attack.probe_accuracies["normal"],
            "strong_probe_accuracy": attack.probe_accuracies["strong"],
        }

"""The advantage on each class. No one class stands for the others."""

import numpy as np

from attrveil.auditing.columns import Cut
from attrveil.core.assessment import Estimate
from attrveil.core.dataset import Dataset
from attrveil.evaluation.attack import Rule, best_rules
from attrveil.evaluation.candidates import Candidate
from attrveil.findings.outcome import ClassLeak

UNKNOWN = Estimate(0.0, -1.0, 1.0)


def class_leaks(
    candidates: list[Candidate], cuts: list[Cut], data: Dataset, people: np.ndarray, delta: float
) -> list[ClassLeak]:
    """For each class, the best of the attackers and of the single columns; the worst class first.

    With probability `delta` at most, an attacker's lower limit is too high for any of the classes.
    """
    names, rules = data.attribute.names, best_rules(candidates, data)
    attacks = {
        rule.exposed: (_advantage(rule, data, delta / len(rules)), rule.candidate.name)
        for rule in rules
    }
    found = []
    for index, name in enumerate(names):
        # Of two classes, either one is told from the other with the same advantage.
        advantage, attacker = attacks.get(1 if len(names) == 2 else index, (UNKNOWN, "none"))
        own = [cut for cut in cuts if cut.exposed == index or len(names) == 2]
        cut = max(own, key=lambda cut: cut.advantage.low, default=None)
        if cut and cut.advantage.low > advantage.low:
            advantage = cut.advantage._replace(high=max(cut.advantage.high, advantage.high))
            attacker = f"one cut of {cut.column}"
        found.append(ClassLeak(name, int(people[index]), advantage, attacker))
    # Of two classes, the second is named, as it is in a study's results.
    return sorted(found, key=lambda leak: leak.attack_advantage.low)[::-1]


def _advantage(rule: Rule, data: Dataset, delta: float) -> Estimate:
    """The upper limit is at least the advantage that so few test rows could not tell from 0.

    An attacker who names hardly anyone has a narrow interval, which would pass any budget.
    """
    found, members = rule.advantage(data, delta), (data.test.a == rule.exposed).sum()
    unseen = np.sqrt(1 / max(1, members) + 1 / max(1, len(data.test) - members))
    return found._replace(high=max(found.high, min(1.0, float(unseen))))

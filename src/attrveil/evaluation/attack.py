"""The fresh attack: choose attacker and threshold on validation rows, score once on test rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from attrveil.certificates.intervals import difference, proportion
from attrveil.core.arrays import Form
from attrveil.core.assessment import Attack, Estimate
from attrveil.core.dataset import Dataset, Split
from attrveil.evaluation.candidates import Candidate
from attrveil.evaluation.panels import PANELS, Knowledge
from attrveil.evaluation.protocol import Protocol, Redraw

Rows = Callable[[Split], np.ndarray]  # gives a mask of a split's rows


@dataclass(frozen=True)
class Rule:
    """Claims that a row is of class `exposed` when `candidate` scores that above `threshold`."""

    candidate: Candidate
    exposed: int
    threshold: float
    merit: float
    among: Rows  # the people whom the rule is for

    def advantage(self, released: Dataset, delta: float = 0.025) -> Estimate:
        """The true positive rate less the false positive rate, on the test rows."""
        rows = self.among(released.test)
        claimed = self.candidate.test()[rows, self.exposed] > self.threshold
        member = released.test.a[rows] == self.exposed
        return difference(claimed[member], claimed[~member], delta)


def attack(
    released: Dataset, form: Form, protocol: Protocol, seed: int, redraw: Redraw | None = None
) -> Attack:
    """`released` has the released rows as its features."""
    panel, attacked = PANELS[form], as_attacked(released, form, protocol)
    candidates = panel.fit(attacked, protocol, seed)
    if redraw:

        def drawn_anew() -> Split:
            train = replace(released.train, x=redraw())
            return as_attacked(replace(released, train=train), form, protocol).train

        candidates.append(panel.fit_on_many_draws(attacked, drawn_anew, seed))
    return score(candidates, attacked, form, protocol, seed)


def as_attacked(released: Dataset, form: Form, protocol: Protocol) -> Dataset:
    """The rows that the attackers get, with whatever is handed out beside the release."""
    panel, given = PANELS[form], _given(released)
    released = panel.affordable(released, protocol)
    is_handed_out = released.given and released.given.released
    return panel.beside(released, given) if given and is_handed_out else released


def score(
    candidates: list[Candidate], released: Dataset, form: Form, protocol: Protocol, seed: int
) -> Attack:
    """What the best of the fitted attackers achieves on the rows of `as_attacked`."""
    panel, given, test_a = PANELS[form], _given(released), released.test.a
    accuracies = {c.name: c.validation_accuracy(released.validation.a) for c in candidates}
    best = max(candidates, key=lambda candidate: accuracies[candidate.name])
    probes = [candidate for candidate in candidates if candidate.name in protocol.probes()]
    result = Attack(
        attacker=best.name,
        attack_accuracy=proportion(best.hits(test_a)),
        validation_attack_accuracy=accuracies[best.name],
        validation_accuracies=accuracies,
        probe_accuracies={probe.name: float(probe.hits(test_a).mean()) for probe in probes} or None,
    )
    if released.attribute.has_many_classes:
        return result

    def strongest(rules: Iterable[Rule], lookup: Candidate) -> Rule | None:
        rule = _best(rules)
        # A threshold with no merit was tuned on noise. A lookup's probabilities need no tuning.
        if rule and form is Form.CODES and rule.merit <= 0:
            return _untuned(rule, lookup, released.train)
        return rule

    if rule := strongest(_rules(candidates, released, _everyone), best):
        result = replace(
            result,
            attack_advantage=rule.advantage(released),
            advantage_attacker=rule.candidate.name,
            exposed_class=released.attribute.names[rule.exposed],
        )

    def knowing(known: Knowledge) -> Estimate | None:
        """The advantage among people who share a value of what is known, for the worst value."""
        informed = panel.fit_informed(released, known, seed)
        groups = [partial(_with_value, known, value) for value in range(known.values)]
        rules = (r for among in groups for r in _rules(candidates + informed, released, among))
        rule = strongest(rules, informed[0])
        return rule.advantage(released) if rule else None

    if released.target.classes:
        target = Knowledge("target", released.target.width, lambda split: split.y)
        result = replace(result, attack_advantage_given_target=knowing(target))
    return replace(result, attack_advantage_given=knowing(given)) if given else result


def advantage_of(candidates: list[Candidate], released: Dataset) -> Estimate | None:
    """The advantage of the best of these attackers. None if no class can be judged."""
    rule = _best(_rules(candidates, released, _everyone))
    return rule.advantage(released) if rule else None


def best_rules(candidates: list[Candidate], released: Dataset) -> list[Rule]:
    """The best rule for each class that can be judged. Two classes share one."""
    by_class = groupby(_rules(candidates, released, _everyone), key=lambda rule: rule.exposed)
    return [max(rules, key=lambda rule: rule.merit) for _, rules in by_class]


def _given(released: Dataset) -> Knowledge | None:
    if not released.given:
        return None
    return Knowledge("what is given", released.given.values, lambda split: split.strata)


def _rules(candidates: list[Candidate], released: Dataset, among: Rows) -> Iterator[Rule]:
    """Each candidate's best rule for each class that the validation rows can judge."""
    classes, rows = released.attribute.classes, among(released.validation)
    distinct = [1] if classes == 2 else range(classes)  # with two, either rule implies the other
    for exposed in distinct:
        member = released.validation.a[rows] == exposed
        if member.any() and not member.all():
            for candidate in candidates:
                threshold, merit = _best_threshold(candidate.validation[rows, exposed], member)
                yield Rule(candidate, exposed, threshold, merit, among)


def _best(rules: Iterable[Rule]) -> Rule | None:
    return max(rules, key=lambda rule: rule.merit, default=None)


def _untuned(rule: Rule, candidate: Candidate, train: Split) -> Rule:
    """Claims the class wherever `candidate` finds it likelier than among all the rule's people."""
    member = train.a[rule.among(train)] == rule.exposed
    return replace(rule, candidate=candidate, threshold=member.sum() / max(1, len(member)))


def _best_threshold(scores: np.ndarray, member: np.ndarray) -> tuple[float, float]:
    """The threshold with the highest advantage, and its merit.

    The merit is that advantage less twice its largest standard error. Without the deduction a
    rare class could win by luck, and hide a real leak in another.
    """
    values, index = np.unique(scores, return_inverse=True)
    inside, outside = member.sum(), (~member).sum()
    advantages = np.bincount(index, np.where(member, -1 / inside, 1 / outside)).cumsum()
    cut = int(advantages.argmax())
    threshold = values[cut : cut + 2].mean()
    return float(threshold), float(advantages[cut] - np.sqrt(1 / inside + 1 / outside))


def _everyone(split: Split) -> np.ndarray:
    return np.ones(len(split), bool)


def _with_value(known: Knowledge, value: int, split: Split) -> np.ndarray:
    return known.of(split) == value

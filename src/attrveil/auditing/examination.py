"""The attack on a table as it stands."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from attrveil.auditing.cells import is_read_in_part, readings_of, readings_of_id, readings_of_order
from attrveil.auditing.classes import class_leaks
from attrveil.auditing.columns import Cut, leaking_columns, leaking_cuts
from attrveil.auditing.comparisons import readings_between
from attrveil.auditing.dropping import drops
from attrveil.auditing.exposure import exposures
from attrveil.auditing.features import Features, features_of
from attrveil.auditing.protocols import MOST_ATTACKED_ROWS, NO_ENCODER, PROTOCOL
from attrveil.auditing.readings import Amounts, Reading
from attrveil.auditing.sample import Sample
from attrveil.core.arrays import Form
from attrveil.core.assessment import Assessment, Attack, Bounds
from attrveil.core.dataset import Dataset
from attrveil.core.progress import counted
from attrveil.core.target import NO_TARGET
from attrveil.evaluation.attack import as_attacked, score
from attrveil.evaluation.candidates import Candidate
from attrveil.evaluation.measures import floors, with_task
from attrveil.evaluation.panels import PANELS
from attrveil.findings.outcome import ROW_ORDER, ClassLeak, Leak
from attrveil.inputs.cohort import FEWEST_PEOPLE, Cohort

log = logging.getLogger(__name__)

WIDE = 100  # columns
MOST_LISTED = 10
# The chances that noise is called a leak, by the attackers and by a single column. The attackers'
# accuracy has a test too, in `Leak.is_read`, and the three come to 5%.
ATTACKERS_DELTA, COLUMNS_DELTA = 0.025, 0.02


@dataclass(frozen=True)
class Examination:
    cohort: Cohort
    columns: Sequence[str]  # that the attackers read. One may be `ROW_ORDER`.
    seed: int
    aside: Sequence[str] = ()  # these are only tested one by one, and count in no figure

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.cohort, MOST_ATTACKED_ROWS, self.seed)

    @cached_property
    def readings(self) -> list[Reading]:
        sample, readings, embeddings = self.sample, list[Reading](), self.cohort.embeddings
        for count, name in enumerate([*self.columns, *self.aside], 1):
            if name == ROW_ORDER:
                readings += readings_of_order(sample.table.row_numbers)
                continue
            total = len(self.columns) + len(self.aside)
            log.info("Column %d of %d", count, total, extra=counted(count, total))
            readings += readings_of(sample.table[name], len(self.columns) > WIDE)
            if name in embeddings:
                from attrveil.auditing.texts import Meaning  # scikit-learn is slow to import

                vectors = sample.table.cells[embeddings[name]].to_numpy()
                readings.append(Meaning(name, "its meaning", vectors))
            if name == self.cohort.id:
                readings += readings_of_id(sample.table[name])
            if name == self.cohort.id and sample.has_several_rows:
                readings.append(
                    Amounts(name, "how many rows a person has", 1.0 * sample.row_counts)
                )
        compared = set(self.columns[:WIDE]) - {ROW_ORDER}
        return [*readings, *readings_between([one for one in readings if one.column in compared])]

    @property
    def unexamined(self) -> list[str]:
        table = self.cohort.table
        return [n for n in self.columns if n in table and is_read_in_part(table[n])]

    def leaks(
        self,
        scores: Dataset | None = None,
        beside: Dataset | None = None,
        with_exposure: bool = False,
        with_drops: bool = False,
        budget: float | None = None,
    ) -> list[Leak]:
        """The leak of each attribute.

        Args:
            scores: the cohort with a model's scores of the target as its features.
            beside: the cohort with further features, which the attackers get too.
            with_exposure: also find who can be identified almost surely.
            with_drops: also find what dropping columns would do for the `budget`.
        """
        data = self.sample.data
        if data.given and not data.given.released:  # the target, which is measured as such anyway
            data = replace(data, given=None)
        scores = scores or replace(data, target=NO_TARGET)
        leaks = []
        for own, own_scores in zip(data.by_attribute(), scores.by_attribute(), strict=True):
            attack = _OfAttribute(self, own, beside)
            leak = attack.leak(own_scores)
            leak = attack.with_exposure(leak) if with_exposure else leak
            leaks.append(attack.with_drops(leak, budget) if with_drops else leak)
        return leaks


class _OfAttribute:
    def __init__(self, whole: Examination, data: Dataset, beside: Dataset | None) -> None:
        self.whole, self.data, self.sample, self.seed = whole, data, whole.sample, whole.seed
        self.tested = features_of(whole.readings, self.sample, data)
        self.features: Features = self.tested.without(whole.aside)
        rows = self.features.dataset(data)
        if beside:
            pairs = zip(rows.splits, beside.head(MOST_ATTACKED_ROWS).splits, strict=True)
            rows = rows.with_splits(replace(s, x=np.hstack([s.x, more.x])) for s, more in pairs)
        self.rows = as_attacked(rows, Form.VECTORS, PROTOCOL)
        protocol = PROTOCOL if beside else NO_ENCODER
        self.candidates = PANELS[Form.VECTORS].fit(self.rows, protocol, self.seed)
        self.people = whole.cohort.class_sizes(data.attribute.title)
        self.share_of_chance = 1 / len(whole.cohort.attributes)

    def leak(self, scores: Dataset) -> Leak:
        attribute, target = self.data.attribute, scores.target
        attack = score(self.candidates, self.rows, Form.VECTORS, PROTOCOL, self.seed)
        assessment = with_task(
            Assessment("ok", attack, floors(scores, self.seed), Bounds()), scores
        )
        kept = assessment.utility
        constant = target.constant_accuracy(scores.train.y, scores.test.y) if kept else None
        too_few = self.whole.cohort.small_classes(attribute.title)
        leak = Leak(attribute.title, assessment, too_few, constant, columns=[])
        if attribute.has_many_classes:
            return leak

        classes = self._judge(self.candidates, self.rows, [])
        leaking = leaking_columns(self._cuts, list(np.flatnonzero(self.people >= FEWEST_PEOPLE)))
        inside = [column for column in leaking if column.column not in self.whole.aside]
        return replace(
            leak,
            assessment=replace(leak.assessment, attack=_with_worst(attack, classes[0])),
            classes=classes,
            columns=inside[:MOST_LISTED],
            telling_besides=[column for column in leaking if column not in inside] or None,
        )

    def with_exposure(self, leak: Leak) -> Leak:
        exposed = exposures(self.candidates, self.features, self.sample, self.data)
        if len(exposed) == 1 and self.data.attribute.classes == 2:  # both have the same advantage
            attack = replace(leak.assessment.attack, exposed_class=exposed[0].group)
            leak = replace(leak, assessment=replace(leak.assessment, attack=attack))
        return replace(leak, exposure=exposed, exposed_people=sum(one.people for one in exposed))

    def with_drops(self, leak: Leak, budget: float | None) -> Leak:
        if not leak.is_read:
            return leak
        no_data = [ROW_ORDER, self.whole.cohort.id or ""]
        steps = drops(
            self.features, self.data, leak.columns or [], no_data, self._judge, budget, self.seed
        )
        return replace(leak, dropping=list(steps))

    @cached_property
    def _cuts(self) -> list[Cut]:
        delta = COLUMNS_DELTA * self.share_of_chance
        return leaking_cuts(self.tested, self.sample, self.data, delta)

    def _judge(
        self, candidates: list[Candidate], rows: Dataset, gone: list[str]
    ) -> list[ClassLeak]:
        cuts = [cut for cut in self._cuts if cut.column not in (*gone, *self.whole.aside)]
        delta = ATTACKERS_DELTA * self.share_of_chance
        return class_leaks(candidates, cuts, rows, self.people, delta)


def _with_worst(attack: Attack, worst: ClassLeak) -> Attack:
    return replace(
        attack,
        attack_advantage=worst.attack_advantage,
        advantage_attacker=worst.advantage_attacker,
        exposed_class=worst.group,
    )

"""What an attacker would gain from knowing one true column that was not declared as given."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from attrveil.core.assessment import Estimate
from attrveil.core.dataset import Dataset, RowLimits
from attrveil.core.progress import counted
from attrveil.evaluation import attackers
from attrveil.evaluation.attack import advantage_of
from attrveil.evaluation.candidates import on_training_rows
from attrveil.files.arrays import DIMENSION
from attrveil.findings.outcome import SideKnowledge
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.schema import Schema
from attrveil.notices import Notice, notice

log = logging.getLogger(__name__)

MOST_COLUMNS = 40
MOST_WORK = 2_000_000  # rows times features of one attack
MOST_ROWS = 15_000


def side_knowledge(
    cohort: Cohort,
    schema: Schema,
    true: Dataset,
    released: Dataset,
    seed: int,
    notices: list[Notice],
) -> list[list[SideKnowledge]]:
    """For each attribute, what each column gives alone and with the release, largest gain first.

    The attacker is boosted trees. It always knows the given columns too.
    """
    rows = min(MOST_ROWS, max(2000, MOST_WORK // released.train.x.shape[1]))
    limits: RowLimits = (rows, rows // 2, 2 * rows)
    found: list[list[SideKnowledge]] = [[] for _ in released.by_attribute()]
    log.info("Attacking with knowledge of each column")
    columns = list(_columns(cohort, schema, true, limits, notices))
    for done, (name, known) in enumerate(columns):
        log.info("%d of %d columns", done, len(columns), extra=counted(done, len(columns)))
        alone, together = _views(known, released.head(limits), schema.places.get(name))
        for own, first, second in zip(
            found, alone.by_attribute(), together.by_attribute(), strict=True
        ):
            without, with_release = _advantage(first, seed), _advantage(second, seed)
            if without and with_release:  # an attacker is free to ignore the release
                own.append(SideKnowledge(name, without, max(without, with_release)))
    return [sorted(own, key=lambda k: k.alone.value - k.with_release.value) for own in found]


def _columns(
    cohort: Cohort, schema: Schema, true: Dataset, limits: RowLimits, notices: list[Notice]
) -> Iterator[tuple[str, Dataset]]:
    """Each column that can be encoded, be it released, dropped or the target, as a dataset.

    A given number that is cut is among them, since its exact value is not declared.
    """
    roles, table = cohort.roles, cohort.table
    declared = [*roles.sensitive, *(label for label in roles.given if not label.cut_in(table))]
    # Whoever knows a text needs no release of it.
    skipped = {cohort.id, *cohort.embeddings, *roles.dimensions_in(table)}
    skipped |= {label.column_in(table).name for label in declared}
    names = [name for name in table if name not in skipped and not name.startswith(DIMENSION)]
    if len(names) > MOST_COLUMNS:
        notices.append(notice("side_knowledge_cut_short", most=MOST_COLUMNS))
    for name in names[:MOST_COLUMNS]:
        if name in schema.places:
            yield name, true.head(limits).map(partial(np.take, indices=schema.places[name], axis=1))
            continue
        features = cohort.features_of([name])
        if features.schema.columns:
            yield name, features.data.head(limits)


def _views(known: Dataset, released: Dataset, place: range | None) -> tuple[Dataset, Dataset]:
    """What the attacker sees without the release, and with it."""
    alone, together = [], []
    for own, z in zip(known.splits, released.splits, strict=True):
        x = np.column_stack([own.x, own.strata])
        # How far the stand-in is from the truth tells most, and trees find a difference poorly.
        moved = [z.x[:, place] - own.x] if place else []
        alone.append(replace(own, x=x))
        together.append(replace(own, x=np.hstack([x, z.x, *moved])))
    return known.with_splits(alone), known.with_splits(together)


def _advantage(data: Dataset, seed: int) -> Estimate | None:
    if data.attribute.has_many_classes:
        return None
    return advantage_of([on_training_rows("trees", attackers.trees, data, seed)], data)

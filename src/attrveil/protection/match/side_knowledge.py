"""What an attacker would gain from knowing one true column that was not declared as given."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from attrveil.core.assessment import Estimate
from attrveil.core.dataset import Dataset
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
ENDS = 0.55, 0.7  # where in the batch the attacker's training and validation rows end


def side_knowledge(
    cohort: Cohort,
    schema: Schema,
    true: Dataset,
    released: Dataset,
    seed: int,
    notices: list[Notice],
) -> list[list[SideKnowledge]]:
    """For each attribute, what each column gives alone and with the release, the worst first.

    The attacker is boosted trees. It always knows the given columns too.
    """
    rows = min(MOST_ROWS, max(2000, MOST_WORK // released.train.x.shape[1]))
    parts = _parts_of_one_batch(len(released.train), rows)
    true, released = _divided(true, parts), _divided(released, parts)
    found: list[list[SideKnowledge]] = [[] for _ in released.by_attribute()]
    log.info("Attacking with knowledge of each column")
    columns = list(_columns(cohort, schema, true, parts, notices))
    for done, (name, known) in enumerate(columns):
        log.info("%d of %d columns", done, len(columns), extra=counted(done, len(columns)))
        alone, together = _views(known, released, schema.places.get(name))
        for own, first, second in zip(
            found, alone.by_attribute(), together.by_attribute(), strict=True
        ):
            without, with_release = _advantage(first, seed), _advantage(second, seed)
            if without and with_release:  # an attacker is free to ignore the release
                own.append(SideKnowledge(name, without, max(without, with_release)))
    return [sorted(own, key=_share_gained, reverse=True) for own in found]


def _share_gained(known: SideKnowledge) -> float:
    """Of what was left to gain, so that a step to certainty outranks a longer one from nothing."""
    left = 1 - known.alone.value
    return (known.with_release.value - known.alone.value) / left if left else 0


def _parts_of_one_batch(size: int, most: int) -> list[np.ndarray]:
    """The rows on which the attacker trains, is validated and is tested.

    Each batch pairs each class with its draws in a way of its own. An attacker who knows some of
    its people can learn that way, and one who is trained on another batch cannot.
    """
    train, validation, test = np.split(np.arange(size), [round(end * size) for end in ENDS])
    return [train[:most], validation[: most // 2], test[: 2 * most]]


def _divided(data: Dataset, parts: list[np.ndarray]) -> Dataset:
    """The training rows, which are the largest batch, as three splits."""
    return data.with_splits(map(data.train.take, parts))


def _columns(
    cohort: Cohort, schema: Schema, true: Dataset, parts: list[np.ndarray], notices: list[Notice]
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
            yield name, true.map(partial(np.take, indices=schema.places[name], axis=1))
            continue
        features = cohort.features_of([name])
        if features.schema.columns:
            yield name, _divided(features.data, parts)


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

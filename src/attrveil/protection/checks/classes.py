"""Whether a batch's people, and their classes, are as matching needs them."""

from collections.abc import Iterator

import numpy as np

from attrveil.inputs.cohort import repeats_in
from attrveil.inputs.people import refuse_repeated_people
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch

FEWEST_TO_REFUSE = 10  # people. Fewer may all be of unknown class by chance.


def missing_classes(batch: Batch) -> Iterator[Notice]:
    """A batch in which the column does not hold the attribute would get stand-ins of no use."""
    is_missing = np.zeros(len(batch.x), bool)
    for name, found in batch.attributes.items():
        is_missing |= found.of_row < 0
        if is_missing.mean() > 0.5 and is_missing.sum() >= FEWEST_TO_REFUSE:
            known = batch.known_classes[name][:3]
            raise RefusalError("mostly_missing_classes", name, people=is_missing.sum(), known=known)
        if missing := (found.of_row < 0).sum():
            yield notice("attribute_missing", name, people=missing)
    if rows := (batch.strata < 0).sum():
        yield notice("given_without_stand_ins", people=rows)


def repeated_people(batch: Batch) -> Iterator[Notice]:
    if batch.ids:
        refuse_repeated_people(batch.ids)
    if len(batch.x) < FEWEST_TO_REFUSE:
        return
    classes = [found.with_missing_class() for found in batch.attributes.values()]
    embedded = batch.roles.dimensions_in(batch.table)
    table = batch.table.select(name for name in batch.table if name not in embedded)
    if found := repeats_in(table, batch.roles, classes, np.arange(len(table))):
        # By giving an id, the user has said that the rows are different people.
        kind = "people_may_repeat" if batch.ids else "batch_repeats"
        yield notice(kind, *found.columns, id=batch.ids and batch.ids.name, repeats=found._asdict())

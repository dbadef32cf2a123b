"""Whether a batch's people, and their classes, are as matching needs them."""

from collections.abc import Iterator

import numpy as np

from attrveil.inputs.cohort import repeats_in
from attrveil.inputs.given import class_places
from attrveil.inputs.people import refuse_repeated_people
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch


def strange_classes(batch: Batch) -> Iterator[Notice]:
    """A batch in which the column does not hold the attribute would be released unprotected."""
    for name, found in batch.attributes.items():
        known, half = batch.known_classes[name], len(batch.x) / 2
        if (missing := (found.of_row < 0).sum()) > half:
            raise RefusalError("mostly_missing_classes", name, people=missing)
        places = class_places(found.names, known, batch.table)
        new = (places[found.of_row[found.of_row >= 0]] < 0).sum()
        if new + missing > half:
            raise RefusalError("mostly_new_classes", name, known=known[:3])
        if missing:
            yield notice("attribute_missing", name, people=missing)
        if new:
            yield notice("new_classes", name, people=new)
    if rows := (batch.strata < 0).sum():
        yield notice("given_without_stand_ins", people=rows)


def repeated_people(batch: Batch) -> Iterator[Notice]:
    if batch.ids:
        refuse_repeated_people(batch.ids)
    classes = [found.with_missing_class() for found in batch.attributes.values()]
    embedded = batch.roles.dimensions_in(batch.table)
    table = batch.table.select(name for name in batch.table if name not in embedded)
    if found := repeats_in(table, batch.roles, classes, np.arange(len(table))):
        yield notice("batch_repeats", *found.columns, repeats=found._asdict())

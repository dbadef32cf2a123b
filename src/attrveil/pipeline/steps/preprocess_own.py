"""Turn a user's own file into a Dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from attrveil.core.dataset import Dataset
from attrveil.core.disk import remove
from attrveil.errors import InputError, located, without_options
from attrveil.inputs.cohort import FIT_SHARES, Cohort, cohort_of
from attrveil.inputs.labels import LabelColumn
from attrveil.inputs.roles import roles_of
from attrveil.inputs.source import ImageModel, Source
from attrveil.inputs.texts import TextModel
from attrveil.pipeline import layout


def run(
    dataset: str,
    digest: str,
    sensitive: str,
    target: str,
    id: str | None,
    drop: list[str],
    learn_from: list[str],
    pool: list[str],
    leave_out: list[str],
    label_table: str | None,
    text: list[str],
    other_targets: list[str],
    max_rows: int | None,
    model: tuple[str, int] | None,
    out: str,
) -> None:
    labels = Path(label_table).expanduser() if label_table else None
    source = Source(Path(dataset).expanduser(), labels)
    store = layout.CHECKPOINTS / Path(out).name
    if model and text:
        source.model = TextModel(Path(model[0]), store)
    elif model:
        source.model = ImageModel(Path(model[0]), model[1])
    others = [LabelColumn(name) for name in other_targets]
    withheld = [*drop, *(label.column for label in others)]
    roles = roles_of([sensitive], target, id, withheld, [], pool, leave_out, [], learn_from, text)
    table = source.read(roles.names)
    with located(source.path):
        cohort = cohort_of(table, source.decimal or ".", roles, FIT_SHARES, seed=0)
        cohort = cohort.with_columns_of(source.with_embeddings(table, roles.text))
        data = _with_others(cohort.features(source.features(table)).data, cohort, others)
    data = data.head((max_rows, max_rows, max_rows))
    notes = [*cohort.caveats, *source.notes, *cohort.notes]
    notes = [f"{source.path.name}: {without_options(note)}" for note in notes]
    digests = {source.path.name: digest}
    replace(data, notes=notes, digests=digests).save(Path(out))
    remove(store)


def _with_others(data: Dataset, cohort: Cohort, labels: list[LabelColumn]) -> Dataset:
    if not labels:
        return data
    classes = np.column_stack([label.read(cohort.table, cohort.decimal).of_row for label in labels])
    for label, column in zip(labels, classes.T, strict=True):
        known = [column[rows][column[rows] >= 0] for rows in cohort.splits]
        if min(len(np.unique(values)) for values in known) < 2:
            raise InputError(f"the other target '{label.name}' needs two classes in every split")
    splits = zip(data.splits, cohort.splits, strict=True)
    data = data.with_splits(replace(split, others=classes[rows]) for split, rows in splits)
    return replace(data, other_targets=[label.name for label in labels])

"""`attrveil.audit`."""

import inspect
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from attrveil.core.disk import remove
from attrveil.core.pairing import warn_of
from attrveil.errors import InputError
from attrveil.inputs.memory import InMemory
from attrveil.inputs.models import lend_model
from attrveil.inputs.roles import roles_of
from attrveil.inputs.wording import listed
from attrveil.protection.audit import audit_data, audit_encoder
from attrveil.protection.outcome import Outcome
from attrveil.protection.python.arguments import (
    Arguments,
    Names,
    Place,
    long_call,
    names_of,
    own_scratch,
)
from attrveil.protection.python.protection import Protection, load
from attrveil.protection.python.results import Audit, audit_from


def audit(
    z: Any,
    sensitive: Any = None,
    random_state: int | np.random.RandomState | None = 0,
    *,
    id: Any = None,
    target: Any = None,
    max_advantage: float | None = None,
    encoder: Protection | Place | None = None,
    combined: bool = False,
    text: Names = (),
    drop: Names = (),
    pool: Names = (),
    leave_out: Names = (),
    labels: Any = None,
    embedding: Place | None = None,
    image_size: int = 224,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Audit:
    """Attack a table or a representation with a fresh panel of classifiers.

    The order of rows that are in memory counts in no figure. If it gives the attribute away, a note
    says so. The arguments that are not described here are the options of `attrveil audit`.

    Args:
        z: a row for each person: an array, a tensor, a DataFrame, a list of dicts, or a file.
        sensitive: a column of z, a cut such as "age>35", or a list of these. Or else each row's
            class, with a DataFrame or a dict for several attributes.
        random_state: seeds the split and the attackers.
        id: the column that says which rows are one person, or its values.
        encoder: a protection, or its folder. Its release of z is then attacked and certified.
    """
    seed = random_state
    if not isinstance(seed, int | np.integer):
        seed = check_random_state(seed).randint(2**31 - 1)
    store = Path(own_scratch().name, "audit")
    with long_call(ARGUMENTS), tempfile.TemporaryDirectory() as scratch:
        if max_advantage is not None and not 0 <= max_advantage <= 1:
            raise InputError("max_advantage must be from 0 to 1")
        given = Arguments.of(z, "z", labels, header, decimal, encoding, encoder is not None)
        source = given.source
        hidden = given.columns(sensitive, "sensitive", "the attribute", apart=encoder is None)
        if not hidden and (not encoder or pool or leave_out):
            raise InputError("name the column to guess, or give its values, as sensitive")
        person, dropped = given.column(id, "id", "the id"), names_of(drop)
        if isinstance(source, InMemory) and person in source.label_columns:
            dropped.append(person)  # it is not part of z, so no recipient sees it
        roles = roles_of(
            hidden,
            given.column(target, "target", "the target"),
            person,
            dropped,
            pool=names_of(pool),
            leave_out=names_of(leave_out),
            text=names_of(text),
            combined=combined,
        )
        if encoder:
            protection = encoder if isinstance(encoder, Protection) else load(encoder)
            source.model = protection._model
            findings = audit_encoder(source, protection._saved, roles, max_advantage, int(seed))
        else:
            lend_model(source, roles.text, embedding, image_size, Path(scratch, "model"), store)
            findings = audit_data(source, roles, max_advantage, int(seed))
    remove(store)
    notes = [*_further_notes(findings.outcome), *([] if encoder else _index_notes(z))]
    found = audit_from(*findings.report(), notes, ARGUMENTS)
    warn_of(found.notes)
    return found


ARGUMENTS = set(inspect.signature(audit).parameters)


def _further_notes(outcome: Outcome) -> list[str]:
    """What the verdict says too, but a program that reads only the figures must not miss."""
    notes = []
    if unexamined := outcome.unexamined_columns:
        notes.append(f"Not examined in full, and perhaps revealing: {listed(unexamined)}.")
    # The verdict names these classes, but one that small may be someone's own value.
    if small := sum(len(leak.too_few_rows) for leak in outcome.attributes):
        notes.append(f"There are too few rows to judge {small} of the classes.")
    return notes


def _index_notes(z: Any) -> list[str]:
    """`to_csv` would hand out the index. One of bare numbers is only left over from a selection."""
    if not isinstance(z, pd.DataFrame | pd.Series):
        return []
    if z.index.names == [None] and pd.api.types.is_integer_dtype(z.index):
        return []
    return ["The index was not examined. If you will share it, audit z.reset_index()."]

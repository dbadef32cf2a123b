"""`attrveil.audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from attrveil.api.arguments import Place, own_scratch, python_call, source_of, taking
from attrveil.api.protection import Protection, load
from attrveil.api.results import Audit, audit_from
from attrveil.auditing import audit as auditing
from attrveil.core.disk import remove
from attrveil.findings.report import Report
from attrveil.notices import Notice, notice, warn_of
from attrveil.options import AuditOptions
from attrveil.protection.reaudit import reaudit


@taking(AuditOptions)
def audit(
    z: Any,
    sensitive: Any = None,
    random_state: int | np.random.RandomState | None = 0,
    *,
    encoder: Protection | Place | None = None,
    **options: Any,
) -> Audit:
    """Attack a table or a representation with a fresh panel of classifiers.

    The order of rows that are in memory counts in no figure. If it gives the attribute away, a note
    says so. The arguments that are not described here are the options of `attrveil audit`.

    Args:
        z: a row for each person: an array, a tensor, a DataFrame, a list of dicts, or a file.
        sensitive: a column of z, a cut such as "age>35", or a list of these. Or else each row's
            class, with a DataFrame or a dict for several attributes.
        random_state: seeds the split and the attackers.
        encoder: a protection, or its folder. Its release of z is then attacked and certified.
        id: the column that says which rows are one person, or its values.
    """
    if not isinstance(random_state, int | np.integer):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    given = {"sensitive": sensitive, "seed": random_state or None} | options
    store = Path(own_scratch().name, "audit")
    with python_call():
        source, checked = source_of(z, "z", AuditOptions, given, for_encoder=encoder is not None)
        if encoder:
            protection = encoder if isinstance(encoder, Protection) else load(encoder)
            report = reaudit(protection._saved, protection._embedder, source, checked)
        else:
            report = auditing.audit(source, checked, store)
    remove(store)
    found = audit_from(report, list(_not_to_miss(report, None if encoder else z)))
    warn_of(found.notes)
    return found


def _not_to_miss(report: Report, z: Any) -> Iterator[Notice]:
    """What a program that reads only the figures should be warned of too."""
    if unexamined := report.figures.get("unexamined_columns"):
        yield notice("not_examined", *unexamined)
    # The verdict names these classes, but one that small may be someone's own value.
    if small := sum(len(leak["too_few_rows"]) for leak in report.figures["attributes"]):
        yield notice("classes_not_judged", classes=small)
    # `to_csv` would hand out the index. One of bare numbers is only left over from a selection.
    is_pandas = isinstance(z, pd.DataFrame | pd.Series)
    if is_pandas and (z.index.names != [None] or not pd.api.types.is_integer_dtype(z.index)):
        yield notice("index_not_examined")

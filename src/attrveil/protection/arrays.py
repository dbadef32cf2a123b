"""Auditing data that is already in memory."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from attrveil.core.pairing import pairing_notes, warn_of
from attrveil.errors import without_options, worded_for_python
from attrveil.inputs.cohort import AUDIT_SHARES, cohort_of
from attrveil.inputs.frames import as_labels, as_table
from attrveil.inputs.headers import unique_names
from attrveil.inputs.labels import LabelColumn
from attrveil.inputs.roles import Roles
from attrveil.inputs.wording import listed
from attrveil.protection.audit_verdict import details, finding, headline
from attrveil.protection.caveats import of_id_and_order
from attrveil.protection.examination.examine import Examination
from attrveil.protection.examination.readings import ROW_ORDER


@dataclass(frozen=True)
class Audit:
    """What the strongest attacker achieved on held-out rows, with 95% intervals.

    These are lower bounds on the leak: a failed attack is no proof of safety.
    """

    verdict: str
    attack_accuracy: float
    attack_accuracy_low: float
    attack_accuracy_high: float
    attack_advantage: float
    attack_advantage_low: float
    attack_advantage_high: float
    majority_accuracy: float
    exposed_class: str
    finding: str = ""  # as in audit.json
    exposed_people: int = 0  # who can be identified almost surely
    unexamined_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the figures do not cover. Each is a warning too.


def audit(
    z: ArrayLike, sensitive: ArrayLike, random_state: int | np.random.RandomState | None = 0
) -> Audit:
    """Attack a representation with a fresh panel of classifiers.

    The order of the rows counts in no figure. If it gives the attribute away, a note says so.

    Args:
        z: a row for each person: an array, a tensor, or a DataFrame with columns of any type.
        sensitive: each row's class, of any type.
        random_state: seeds the split and the attackers.
    """
    seed = random_state
    if not isinstance(seed, int | np.integer):
        seed = check_random_state(seed).randint(2**31 - 1)
    with worded_for_python():
        table = as_table(z, "z")
        columns, name = list(table), unique_names([*table, "the attribute"])[-1]
        table[name] = as_labels(sensitive, "sensitive", len(table))
        cohort = cohort_of(table, ".", Roles((LabelColumn(name),)), AUDIT_SHARES, int(seed))
        examination = Examination(cohort, columns, int(seed), aside=[ROW_ORDER])
        [leak] = examination.leaks(with_exposure=True)

    notes = [*pairing_notes(z=z, sensitive=sensitive), *cohort.caveats, *of_id_and_order(leak)]
    if unexamined := examination.unexamined:
        notes.append(f"Not examined in full, and perhaps revealing: {listed(unexamined)}.")
    notes = [without_options(note) for note in (*notes, *cohort.notes)]
    verdict = [headline(leak, "z", len(cohort.table)), *details(leak, None), *notes]
    if leak.too_few_rows:  # the verdict names them, but a class this small may be someone's value
        notes.append(f"There are too few rows to judge {len(leak.too_few_rows)} of the classes.")
    warn_of(notes)
    found: dict[str, Any] = leak.as_dict() | {
        "verdict": " ".join(verdict),
        "finding": finding([leak], None, bool(unexamined), bool(cohort.repeats)).value,
        "unexamined_columns": tuple(unexamined),
        "notes": tuple(notes),
    }
    return Audit(**{field.name: found[field.name] for field in fields(Audit)})

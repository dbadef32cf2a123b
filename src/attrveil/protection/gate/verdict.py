"""Whether a release may leave: what the attack finds in it, or what could not be checked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd

from attrveil.auditing.cells import readings_of
from attrveil.auditing.readings import Reading
from attrveil.core.assessment import Estimate
from attrveil.errors import InputError
from attrveil.files.table import Table
from attrveil.inputs.drift import Drift
from attrveil.inputs.given import known_only
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.notices import Notice, notice
from attrveil.options import ApplyOptions
from attrveil.protection.gate.attack import GateAttack, Judged, readings_of_release
from attrveil.protection.gate.evidence import MOST_CELL_COLUMNS, Evidence, Part, Parts
from attrveil.protection.stored.saved import SavedProtection

FALSE_ALARMS = 1e-3  # of one release, at most
FEWEST_PEOPLE = 15  # in a class that is judged, and outside it
MOST_CLASSES = 12  # of all attributes together; but four of each
MOST_STREAM_CLASSES, STREAM_FALSE_ALARMS = 4, 1e-5  # a stream is attacked again and again
CONVINCING = 1000  # people, whose passing overrules what `protect` found
NAMED_PARTS = Part.ORDER, Part.ID, Part.INDEX, Part.KEPT, Part.CELLS
FAR = 0.25  # the share of a column's rows that have moved, in a batch that is far from the fitted


def judge(
    protection: SavedProtection,
    evidence: Evidence,
    options: ApplyOptions,
    drifts: list[Drift],
    are_fitted_rows: bool,
) -> Iterator[Notice]:
    """A notice whose gravity is `leak` stops the release."""
    promise, roles = protection.promise, protection.roles
    if promise is None or evidence.rows < 2:
        return
    table, truth, parts = evidence.by_person(options.id or roles.id, options.shuffle)
    strata = _strata(protection, table, truth, parts)
    if strata is None:  # the promise is among people who share a target that these rows lack
        parts = {name: own for name, own in parts.items() if own[0] is not Part.CELLS}
    attributes = _attributes(protection, truth)
    most = max(4, MOST_CLASSES // max(1, len(attributes)))
    judged = {name: _judged(classes, strata, most) for name, classes in attributes.items()}
    judged = {name: own for name, own in judged.items() if own.classes}
    if leaks := _attacked(table, parts, judged, promise):
        yield from leaks
        return

    hidden = [label.name for label in roles.sensitive]
    absent, unchecked = ([n for n in hidden if n not in own] for own in (attributes, judged))
    if unchecked or len(table) < CONVINCING:
        yield from _found_by_protect(protection, parts)
    if (absent or strata is None) and not protection.is_exact:
        # Few people stray further by chance, however many rows each has.
        if far := [drift for drift in drifts if drift.share >= FAR + np.sqrt(2 / len(table))]:
            yield notice("far_from_fitted", *(drift.column for drift in far), drifts=far)
        if are_fitted_rows:
            yield notice("fitted_rows_leak")
    if unchecked:
        shown = dict.fromkeys(part for part, _ in parts.values() if part in NAMED_PARTS)
        yield notice("not_checked", *unchecked, parts=list(shown), lacking=absent)
    elif strata is None and roles.target:
        yield notice("not_checked", *hidden, parts=[Part.CELLS], lacking=[roles.target.name])


def _attacked(
    table: Table, parts: Parts, judged: dict[str, Judged], promise: float
) -> list[Notice]:
    """What leaks of the first attribute that does."""
    delta = FALSE_ALARMS / max(1, sum(len(own.classes) for own in judged.values()))
    readings: dict[bytes, list[Reading]] = {}  # by the rows whose class is known
    for name, (a, classes, strata) in judged.items():
        known = np.flatnonzero(a >= 0)
        rows = table.take(known)
        if known.tobytes() not in readings:
            readings[known.tobytes()] = list(readings_of_release(rows, parts))
        attack = GateAttack(
            rows, readings[known.tobytes()], Judged(a[known], classes, strata[known]), delta
        )
        if leaks := list(_leaks(name, attack, parts, promise)):
            return leaks
    return []


def judge_stream(
    cells: pd.DataFrame, classes: Sequence[str], given: Sequence[str], hidden: list[str]
) -> Iterator[Notice]:
    """For the stand-ins of people who came a few at a time, and so were never attacked together."""
    cells = cells.iloc[:, :: 1 + (cells.shape[1] - 1) // MOST_CELL_COLUMNS]
    table = Table(cells.set_axis(list(map(str, range(cells.shape[1]))), axis=1).infer_objects())
    (of_row, names), (strata, _) = (pd.factorize(np.array(own, object)) for own in (classes, given))
    judged = _judged(RowClasses(of_row, list(names)), strata, MOST_STREAM_CLASSES)
    readings = [one for name in table for one in islice(readings_of(table[name], False), 2)]
    attack = GateAttack(table, readings, judged, STREAM_FALSE_ALARMS / MOST_STREAM_CLASSES)
    found = max(
        (attack.advantage(one) for one in judged.classes), key=lambda e: e.low, default=None
    )
    if found and found.low > 0:
        yield notice("stream_leaks", *hidden, people=len(table), advantage=found.value)


def _attributes(protection: SavedProtection, truth: Table) -> dict[str, RowClasses]:
    """Those that the rows carry. A class that `protect` never saw is missing, unless many are."""
    found = {}
    for label in protection.roles.sensitive:
        with suppress(InputError):
            own = label.read(truth, rules_must_apply=False, any_number=True)
            known = known_only(own, protection.classes[label.name], truth)
            are_most = (known.of_row >= 0).sum() >= 0.75 * (own.of_row >= 0).sum()
            found[label.name] = known if are_most else own
    if protection.roles.combined and len(found) > 1:
        combined = Combinations.of([own.with_missing_class() for own in found.values()])
        is_known = np.all([own.of_row >= 0 for own in found.values()], axis=0)
        names = list(map(" and ".join, combined.names))
        found[" and ".join(found)] = RowClasses(np.where(is_known, combined.of_row, -1), names)
    return found


def _strata(
    protection: SavedProtection, table: Table, truth: Table, parts: Parts
) -> np.ndarray | None:
    """Each person's given value, as it is handed out. None if the rows lack a given target."""
    roles, columns = protection.roles, [np.zeros(len(table), int)]
    columns += [
        table[name].written.of_row for name, (part, _) in parts.items() if part is Part.GIVEN
    ]
    try:
        columns += [
            one.read(truth).of_row for one in roles.given if one not in roles.released_given
        ]
    except InputError:
        return None
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1]


def _judged(classes: RowClasses, strata: np.ndarray | None, most: int) -> Judged:
    """The largest classes, and the rest as one. Very many small ones are dealt into a few."""
    of_row, known = classes.of_row, classes.of_row >= 0
    sizes = pd.Series(of_row[known]).value_counts()
    ranks = pd.Index(sizes.index).get_indexer(of_row)
    is_dealt = sizes.iloc[:most].sum() < known.sum() / 2
    a = np.where(known, ranks % most if is_dealt else np.minimum(ranks, most), -1)
    sizes = np.bincount(a[known])
    judged = [
        c
        for c, size in enumerate(sizes[:most])
        if FEWEST_PEOPLE <= size <= known.sum() - FEWEST_PEOPLE
    ]
    judged = judged[-1:] if len(sizes) == 2 else judged  # either of two implies the other
    return Judged(a, judged, np.zeros(len(a), int) if strata is None else strata)


def _leaks(attribute: str, attack: GateAttack, parts: Parts, promise: float) -> Iterator[Notice]:
    """Each part that exceeds the promise by itself; or else the one that adds most to the cells."""
    advantages = {exposed: attack.advantage(exposed) for exposed in attack.judged.classes}
    exposed = max(advantages, key=lambda one: advantages[one].low)
    if advantages[exposed].low <= promise:
        return
    given = {name for name, (part, _) in parts.items() if part is Part.GIVEN}
    suspects: dict[tuple[Part, str], set[str]] = {}
    for name, (part, title) in parts.items():
        if part is not Part.GIVEN:
            suspects.setdefault((part, "" if part is Part.CELLS else title), set(given)).add(name)
    alone: dict[tuple[Part, str], Estimate] = {
        suspect: attack.advantage(exposed, columns) for suspect, columns in suspects.items()
    }
    guilty = {suspect: own for suspect, own in alone.items() if own.low > promise}
    if not guilty:
        likeliest = max(
            alone,
            key=lambda one: (
                one[0] is not Part.CELLS and alone[one].value > 0.02,
                alone[one].value,
            ),
        )
        guilty = {likeliest: advantages[exposed]}
    for (part, title), own in guilty.items():
        yield notice(
            "part_leaks", title, part=part, hidden=attribute, advantage=own.value, promise=promise
        )


def _found_by_protect(protection: SavedProtection, parts: Parts) -> Iterator[Notice]:
    """The id and the kept columns that leaked in the fitted rows."""
    promise = protection.promise or 0
    kept = {title for part, title in parts.values() if part is Part.KEPT}
    for caveat in protection.caveats:
        found, leaking = caveat.figures, {}
        if caveat.kind == "id_leaks":
            leaking = {own: found["advantage"] for own in parts.values() if own[0] is Part.ID}
        elif caveat.kind == "kept_columns" and found["together"][1] > promise:
            are_all = kept >= set(caveat.columns) - {protection.roles.id}
            singly = {name: own for name, own in found["singly"].items() if own > promise}
            blamed = singly or dict.fromkeys(kept if are_all else (), found["together"][0])
            leaking = {(Part.KEPT, name): own for name, own in blamed.items() if name in kept}
        for (part, title), advantage in leaking.items():
            if advantage > promise:
                figures = {"hidden": found["hidden"], "advantage": advantage, "promise": promise}
                yield notice("part_leaked", title, part=part, **figures)

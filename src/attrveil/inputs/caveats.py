"""The limits that a table itself sets on what can be claimed of it, as sentences."""

from collections.abc import Iterable, Iterator

import numpy as np

from attrveil.inputs.labels import LEFT_OUT, MISSING, LabelColumn, RowClasses
from attrveil.inputs.repeats import Repeats
from attrveil.inputs.wording import listed, option

REPEAT, MAY_REPEAT = "People repeat.", "People may repeat"
INHERITED = "From protect: "


def inherited(saved: Iterable[str]) -> list[str]:
    """The caveats that were saved with a protection, as later commands repeat them."""
    return [INHERITED + line for line in saved]


def is_about_repeats(line: str) -> bool:
    return line.removeprefix(INHERITED).startswith((REPEAT, MAY_REPEAT))


def doubt_first(lines: list[str]) -> list[str]:
    """A sign that people repeat goes first, as it puts all other lines in doubt."""
    return sorted(lines, key=is_about_repeats, reverse=True)


def about_missing(label: LabelColumn, missing: np.ndarray) -> Iterator[str]:
    if missing.any():
        yield (
            f"{missing.sum():,} of {len(missing):,} rows are not used, as '{label.name}' is "
            "missing. The figures, and any certificate, are only for rows like the labelled ones."
        )


def about_label(label: LabelColumn, classes: RowClasses) -> Iterator[str]:
    name = f"'{label.name}'"
    yield from about_missing(label, classes.of_row == MISSING)
    if left_out := (classes.of_row == LEFT_OUT).sum():
        yield (
            f"Not certified: the rows whose {name} is {listed(label.left_out)}. All {left_out:,} "
            "were left out, and nothing is shown about such people."
        )
    for members in classes.pooled.values():
        yield (
            f"The classes {listed(members)} of {name} were pooled. Nothing is shown about telling "
            "them apart, nor about any one of them by itself."
        )


def about_rows_of_people(rows: int, people: int) -> str:
    return (
        f"{rows:,} rows come from {people:,} people. A certificate counts the people, and is for "
        "one row of each: the releases of several rows of one person can reveal more."
    )


def about_repeats(repeats: Repeats, id: str | None) -> str:
    """`id` is the column that the user said marks people, if any."""
    if id:
        return (
            f"{MAY_REPEAT} under different '{id}'. {repeats_sign(repeats)}. If they do, the "
            "intervals are too narrow and any certificate is void."
        )
    is_one_column = len(repeats.columns) == 1 and not repeats.by_start
    remedy = option("--id", repeats.columns[0]) if is_one_column else "--id"
    return (
        f"{REPEAT} {repeats_sign(repeats)}. Counting them as different people makes the "
        "intervals too narrow, and leaves no certificate. Keep one row for each person. Or give "
        f"{remedy}, to say which rows are one person. Only if you know that every row is a "
        "different person, give --id with a column that numbers the rows."
    )


def repeats_sign(repeats: Repeats) -> str:
    if not repeats.columns:
        return f"{repeats.rows:,} rows are copies of {repeats.people:,}, more than chance explains"
    whose = "the start of their" if repeats.by_start else "their"
    return (
        f"Rows that share {whose} {listed(repeats.columns)} look like one person, so "
        f"{repeats.rows:,} rows seem to come from {repeats.people:,} people"
    )

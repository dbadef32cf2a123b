"""Whether new rows are like those that a protection was fitted on."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from attrveil.certificates.intervals import lower_limit
from attrveil.core.storage import Part
from attrveil.inputs.schema import FEWEST_ROWS, EncodedColumn, Schema

# Numbers are counted in bands of standard deviations from their mean. The bands are the same for
# every column, so no edge is a value of the data.
_STEPS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 6, 10])
EDGES = np.concatenate([-_STEPS[::-1], _STEPS])
FALSE_ALARMS = 1e-3
LEAST_MOVED, LEAST_OUTSIDE = 0.05, 0.01  # shares of the rows that are worth a warning


class Drift(NamedTuple):
    column: str
    kind: Literal["new categories", "outside", "moved", "far"]
    share: float  # of the rows


def tally(schema: Schema, x: np.ndarray) -> np.ndarray:
    """How many of the encoded rows are in each band and each category, column after column."""
    places = schema.places
    return np.concatenate([_counts(one, x[:, places[one.name]]) for one in schema.columns])


@dataclass(frozen=True, eq=False)
class Profile(Part):
    """The tally of the fitted people. A band that under five of them are in is stored as empty."""

    people: int
    counts: np.ndarray

    @classmethod
    def of(cls, schema: Schema, x: np.ndarray) -> Self:
        counts = tally(schema, x)
        return cls(len(x), np.where(counts < FEWEST_ROWS, 0, counts))


def unlike_columns(schema: Schema, profile: Profile | None, counts: np.ndarray) -> list[Drift]:
    """The columns whose tally differs from the fitted one by more than chance."""
    ends = np.cumsum([_slots(column) for column in schema.columns])
    chance, found = FALSE_ALARMS / (2 * len(ends)), []
    for column, end in zip(schema.columns, ends, strict=True):
        slots = slice(end - _slots(column), end)
        if profile:
            change = _change(column, profile.counts[slots], profile.people, counts[slots], chance)
        else:
            change = _change_from_mean(column, counts[slots], chance)
        found += [change] if change else []
    return found


def _change(
    column: EncodedColumn, fitted: np.ndarray, people: int, new: np.ndarray, chance: float
) -> Drift | None:
    rows, outside = new.sum(), new[fitted == 0].sum()
    usually_outside = (people - fitted.sum() + FEWEST_ROWS) / people
    # The distance that chance gives on average, and McDiarmid's bound on how far it can stray.
    shares, inverse_rows = fitted / people, 1 / people + 1 / rows
    usual = np.sqrt(shares * inverse_rows).sum() / 2 + usually_outside
    luck = usual + np.sqrt(np.log(1 / chance) / 2 * inverse_rows)
    moved = np.abs(new / rows - shares).sum() / 2
    has_moved = moved > max(luck, LEAST_MOVED)
    # A small part of a larger move would understate it.
    is_notable = outside / rows > max(LEAST_OUTSIDE, has_moved * moved / 2)
    if is_notable and lower_limit(outside, rows, chance) > 2 * usually_outside:
        is_category = column.kind == "category"
        return Drift(column.name, "new categories" if is_category else "outside", outside / rows)
    return Drift(column.name, "moved", moved) if has_moved else None


def _change_from_mean(column: EncodedColumn, new: np.ndarray, chance: float) -> Drift | None:
    """For a protection without a profile, which still has each number's mean and spread.

    By Cantelli's inequality, at most a fifth of its rows lay two deviations out on either side.
    """
    if column.kind == "category":
        return None
    low, high = np.searchsorted(EDGES, [-2, 2], side="right")
    far = max(new[:low].sum(), new[high : len(EDGES) + 1].sum())
    if lower_limit(far, new.sum(), chance) <= 1 / 5:
        return None
    return Drift(column.name, "far", far / new.sum())


def _slots(column: EncodedColumn) -> int:
    return column.first_level * len(EDGES) + column.width


def _counts(column: EncodedColumn, features: np.ndarray) -> np.ndarray:
    marks = features[:, column.first_level :] > 0
    if column.kind == "category":
        return marks.sum(axis=0)
    bands = np.searchsorted(EDGES, features[~marks.any(axis=1), 0], side="right")
    return np.concatenate([np.bincount(bands, minlength=len(EDGES) + 1), marks.sum(axis=0)])

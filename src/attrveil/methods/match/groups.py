"""Dividing people into small groups of similar ones. Each group gives one prototype."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import groups_of
from attrveil.encoders.assignment import principal_direction
from attrveil.encoders.matches import ANY_VALUE

FEWEST_GROUPS = 5  # a given value needs people for this many to get prototypes of its own


class Group(NamedTuple):
    members: np.ndarray
    stratum: int


def small_groups(points: np.ndarray, strata: np.ndarray, size: int) -> list[Group]:
    """Groups of at least `size` people who share their given value, unless that is rare."""
    is_rare = np.bincount(strata)[strata] < FEWEST_GROUPS * size
    strata = np.where(is_rare, ANY_VALUE, strata)
    return [
        Group(members, int(strata[rows[0]]))
        for rows in groups_of(strata)
        if len(rows) >= size
        for members in _split(points, rows, size)
    ]


def means_of(values: np.ndarray, groups: list[Group]) -> np.ndarray:
    return np.array([values[group.members].mean(axis=0) for group in groups], np.float32)


def _split(points: np.ndarray, rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    count = len(rows) // size
    if count == 1:
        yield rows
        return
    own = points[rows]
    rows = rows[np.argsort(own @ principal_direction(own), kind="stable")]
    for part in np.split(rows, [len(rows) * (count // 2) // count]):
        yield from _split(points, part, size)

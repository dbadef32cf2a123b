"""Dividing people into small groups of similar ones. Each group gives one prototype."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import groups_of
from attrveil.encoders.assignment import assign, principal_direction
from attrveil.encoders.matches import ANY_VALUE

FEWEST_GROUPS = 5  # a given value needs people for this many to get prototypes of its own
PASSES, ROUNDS = 4, 8  # of `tightened`, and of the solver in each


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


def tightened(points: np.ndarray, groups: list[Group], rng: np.random.Generator) -> list[Group]:
    """Groups of the same sizes, whose members have moved to nearer means, as in k-means."""
    found = []
    for places in groups_of(np.array([group.stratum for group in groups])):
        own = [groups[place] for place in places]
        people = np.concatenate([group.members for group in own])
        seats = np.repeat(np.arange(len(own)), [len(group.members) for group in own])
        for _ in range(PASSES):
            taken = seats[assign(points[people], means_of(points, own)[seats], rng, ROUNDS)]
            own = [own[0]._replace(members=people[rows]) for rows in groups_of(taken)]
        found += own
    return found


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

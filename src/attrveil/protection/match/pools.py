"""The people with whom newcomers are matched, when those are too few to be matched by themselves.

docs/feeds.md proves that a newcomer's stand-in then says nothing of their class.
"""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from attrveil.core.arrays import groups_of
from attrveil.encoders.assignment import UNMATCHED
from attrveil.files.column import fold
from attrveil.inputs.labels import Combinations
from attrveil.protection.stored.ledger import Ledger


def pool_names(
    places: np.ndarray, known: Mapping[str, Sequence[str]], given: Combinations | None
) -> list[tuple[str, str]]:
    """Each person's classes, from their `places` among the known ones, and their given value."""
    classes = [
        [fold(names[at]) for names, at in zip(known.values(), own, strict=True)]
        for own in places.tolist()
    ]
    values = [given.names[at] for at in given.of_row] if given else [()] * len(places)
    return [
        (json.dumps(own), json.dumps([*map(fold, value)]))
        for own, value in zip(classes, values, strict=True)
    ]


def first_pools(
    points: np.ndarray, names: list[tuple[str, str]], size: int
) -> dict[str, np.ndarray]:
    """Of people whom the generator has not seen, chosen by chance that nobody can repeat."""
    members: dict[str, list[int]] = {}
    for row in np.random.default_rng().permutation(len(points)).tolist():
        members.setdefault("".join(names[row]), []).append(row)
    return {name: points[rows[:size]] for name, rows in members.items()}


def join_pools(
    points: np.ndarray,
    classes: np.ndarray,
    names: list[tuple[str, str]],
    size: int,
    serial: str,
    ledger: Ledger,
    rng: np.random.Generator,
) -> dict[int, np.ndarray]:
    """Each class's pool as it was. The newcomers join it, and as many as it has too many leave."""
    found = {}
    for rows in (own for own in groups_of(classes) if classes[own[0]] != UNMATCHED):
        name = "".join(names[rows[0]])
        found[int(classes[rows[0]])] = pool = ledger.pool(serial, name, points.shape[1])
        ledger.set_pool(serial, name, staying(pool, points[rows], size, rng))
    return found


def staying(
    pool: np.ndarray, newcomers: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """A newcomer is as likely to leave as anyone, or the pool would not stay a random sample."""
    return rng.permutation(np.vstack([pool, newcomers]))[:size]

"""Pairing people with as many draws, so that the total squared distance is small.

The exact solver takes cubic time, so it is run on parts of the problem. Only the usefulness of a
release depends on how good the pairing is. Its guarantee does not.
"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

import numpy as np

PART = 200  # the most people whom the exact solver gets at once
ROUNDS = 24  # of solving again, in other parts
DIRECTION_ROWS = 1000
JITTER = 0.01
UNMATCHED = -1  # the class of people who simply keep the draw that was made for them

# By class: the points of further people, who are matched too, and whose stand-ins are thrown away.
Pools = Mapping[int, np.ndarray]
NO_POOLS: Pools = MappingProxyType({})


def assign(
    people: np.ndarray,
    draws: np.ndarray,
    rng: np.random.Generator,
    rounds: int = ROUNDS,
    has_ties: bool = True,
) -> np.ndarray:
    """For each row of `people`, the index of its row of `draws`."""
    # Moving either side as a whole changes no pairing's rank, and lets one direction serve both.
    people, draws = people - people.mean(axis=0), draws - draws.mean(axis=0)
    chosen = np.empty(len(people), int)
    everyone = np.arange(len(people))
    for own, offered in _matching_parts(people, draws, everyone, everyone):
        chosen[own] = offered[_solve(people[own], draws[offered], has_ties)]
    for _ in range(rounds if len(people) > PART else 0):
        for own in _random_parts(people + draws[chosen], everyone, rng):
            chosen[own] = chosen[own][_solve(people[own], draws[chosen[own]], has_ties)]
    return chosen


def paired(
    people: np.ndarray,
    pool: np.ndarray | None,
    draws: np.ndarray,
    rng: np.random.Generator,
    rounds: int,
) -> np.ndarray:
    """Each person's draw. The solver cannot tell who stood where, nor who is of the pool."""
    everyone = people if pool is None else np.vstack([people.astype(pool.dtype), pool])
    order = rng.permutation(len(everyone))
    chosen = assign(
        jittered(everyone[order], rng), jittered(draws, rng), rng, rounds, has_ties=False
    )
    return chosen[np.argsort(order)[: len(people)]]


def jittered(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Equal points tie, and processors would break such ties differently."""
    return points + (rng.random(points.shape) - 0.5) * JITTER / np.sqrt(points.shape[1])


def principal_direction(points: np.ndarray) -> np.ndarray:
    """Roughly the direction in which the points vary most, by a few steps of power iteration."""
    sample = points[:: 1 + len(points) // DIRECTION_ROWS]
    centred = sample - sample.mean(axis=0)
    direction = centred[np.argmax((centred**2).sum(axis=1))]
    for _ in range(8):
        direction = centred.T @ (centred @ direction)
        direction /= np.linalg.norm(direction) or 1
    return direction


def _solve(people: np.ndarray, draws: np.ndarray, has_ties: bool) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment  # checking a setting should not wait for it

    # Centring and the squared lengths change no pairing's rank, but make the solver much faster.
    people, draws = people - people.mean(axis=0), draws - draws.mean(axis=0)
    distances = (draws**2).sum(axis=1) - 2 * people @ draws.T
    if not has_ties:  # this is faster still, but would break ties otherwise
        distances -= distances.min(axis=1, keepdims=True)
        distances -= distances.min(axis=0)
    return linear_sum_assignment(distances)[1]


def _matching_parts(
    people: np.ndarray, draws: np.ndarray, own: np.ndarray, offered: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Halve both sides along the same direction, again and again."""
    if len(own) <= PART:
        yield own, offered
        return
    direction = principal_direction(np.vstack([people[own], draws[offered]]))
    own_halves = _halves(people, own, direction)
    offered_halves = _halves(draws, offered, direction)
    for own_half, offered_half in zip(own_halves, offered_halves, strict=True):
        yield from _matching_parts(people, draws, own_half, offered_half)


def _random_parts(
    pairs: np.ndarray, own: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Parts that hold nearby pairs, cut along the line between two random ones."""
    if len(own) <= PART:
        yield own
        return
    first, second = pairs[rng.choice(own, 2, replace=False)]
    for half in _halves(pairs, own, first - second):
        yield from _random_parts(pairs, half, rng)


def _halves(points: np.ndarray, rows: np.ndarray, direction: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows[np.argsort(points[rows] @ direction, kind="stable")], 2)

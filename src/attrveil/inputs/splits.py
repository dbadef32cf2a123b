"""Dividing a table's people among training, validation and test."""

import numpy as np

from attrveil.core.dataset import SPLITS
from attrveil.core.randomness import stream
from attrveil.errors import InputError
from attrveil.files.column import Column, fold
from attrveil.inputs.people import first_rows

# The index of the split that each word names.
WORDS = {
    **dict.fromkeys(["train", "training"], 0),
    **dict.fromkeys(["validation", "val", "valid", "dev"], 1),
    **dict.fromkeys(["test", "testing"], 2),
}


def split_rows(
    people: np.ndarray,
    strata: list[np.ndarray],
    shares: tuple[float, float],
    seed: int,
    named: Column | None = None,
) -> list[np.ndarray]:
    """The rows of each split, shuffled. Only training has more than one row of a person.

    `shares` of the people train and validate, unless the column `named` says who does.
    """
    rng = stream(seed, "split")
    shuffled = rng.permutation(len(people))
    chosen = shuffled[np.sort(first_rows(people[shuffled]))]  # a random row of each person
    chosen = chosen[np.lexsort([classes[chosen] for classes in strata])]
    # Steps of the golden ratio spread any run of people evenly over [0, 1). As they are sorted by
    # class, every class gets its share of each split.
    places = np.arange(len(chosen)) * (np.sqrt(5) - 1) / 2 % 1
    part = np.searchsorted(np.cumsum(shares), places)
    if named:
        part = _parts_in(named, people)[chosen]
        if 1 not in part:
            part[part == 0] = places[: np.sum(part == 0)] < 0.2
        for index, name in enumerate(SPLITS):
            if any(len(np.unique(classes[chosen[part == index]])) < 2 for classes in strata):
                raise InputError(f"'{named.name}' leaves under two sensitive classes for {name}")
    training_people = people[chosen[part == 0]]
    train = np.flatnonzero(np.isin(people, training_people))  # they train with all of their rows
    return [rng.permutation(rows) for rows in (train, chosen[part == 1], chosen[part == 2])]


def _parts_in(column: Column, people: np.ndarray) -> np.ndarray:
    of_row, texts = column.stripped
    parts = np.array([WORDS.get(fold(text), -1) for text in texts])[of_row]
    if (parts < 0).any():
        raise InputError(
            f"'{column.name}' must say train, validation or test in every row, but "
            f"{np.sum(parts < 0):,} say something else, such as '{texts[of_row[parts.argmin()]]}'"
        )
    if parted := len(np.unique(3 * people + parts)) - len(np.unique(people)):
        raise InputError(
            f"'{column.name}' puts one person in two splits, {parted:,} times. The test rows "
            "would then not be new people. Give all the rows of an id one split."
        )
    return parts

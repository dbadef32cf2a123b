"""The classes that are too small to be served well.

A person's stand-in is the best of as many draws as their class has people in the batch, so it can
say about log₂ of that number in bits. The guarantee holds at any size.
"""

from collections.abc import Sequence

import numpy as np

from attrveil.inputs.given import title_of
from attrveil.inputs.labels import Combinations, RowClasses

SMALL, USELESS = 100, 20  # people in a class
LISTED = 10


def class_sizes(columns: Sequence[RowClasses]) -> tuple[list[str], np.ndarray]:
    """The name and the size of each combination of the sensitive and the given columns' classes."""
    combined = Combinations.of(columns)
    return [title_of(name) for name in combined.names], np.bincount(combined.of_row)


def small_classes(names: list[str], sizes: np.ndarray) -> dict[str, int]:
    """The largest few of the small classes by name, and the rest together."""
    small = [index for index in np.argsort(-sizes, kind="stable") if sizes[index] < SMALL]
    # A class of a few people is never named, since its name may be one person's own value.
    named = [index for index in small[:LISTED] if sizes[index] >= 5]
    found = {names[index]: int(sizes[index]) for index in named}
    if rest := small[len(named) :]:
        title = f"{len(rest):,} smaller" if named else f"{len(rest):,} very small"
        found[title] = int(sizes[rest].sum())
    return found

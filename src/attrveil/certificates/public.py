"""`attrveil.certify`: a certificate for codes from anywhere."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attrveil.certificates.bounds import accuracy_bound, advantage_bound
from attrveil.core.arrays import as_array
from attrveil.core.randomness import draw_codes, stream
from attrveil.errors import InputError
from attrveil.notices import unaligned, warn_of, worded


@dataclass(frozen=True)
class Certificate:
    """What no attacker can exceed on new rows. Each bound holds with the stated confidence."""

    advantage: float
    accuracy: float
    confidence: float
    rows: int


def certify(
    codes: ArrayLike,
    sensitive: ArrayLike,
    confidence: float = 0.95,
    classes: int | Sequence[Any] | None = None,
) -> Certificate:
    """Bound the accuracy and the advantage of any attacker who sees one code a person.

    The rows must be independent, drawn from the population of interest, and unused in fitting or
    choosing the encoder.

    Args:
        codes: each row's code, of any type; or, for a randomised encoder, an array of shape
            (rows, codes) holding each row's code probabilities. The bounds are then for one code
            drawn from them, never for a release of the probabilities themselves.
        sensitive: each row's class, of any type.
        confidence: the probability with which each of the two bounds holds.
        classes: the classes that exist, or their number. By default, those seen in `sensitive`.
            Nothing can be promised to a class without rows, so one makes the advantage 1.
    """
    if not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}")
    warn_of(worded(unaligned(codes=codes, sensitive=sensitive)))
    codes = as_array(codes, "codes")
    a, seen = _numbered(as_array(sensitive, "sensitive"), "sensitive")
    count = _class_count(seen, classes)
    if np.ndim(codes) == 2:
        release = _probabilities(codes)
        # Seeded by the labels: a repeated call agrees, and other data gets another draw.
        drawn = draw_codes(release, stream(zlib.crc32(a.tobytes()), "certificate"))
    else:
        release = drawn = _numbered(codes, "codes")[0]
    if len(release) != len(a):
        raise InputError(f"codes has {len(release)} rows, but sensitive has {len(a)}")
    delta = 1 - confidence
    return Certificate(
        advantage_bound(release, a, count, delta),
        accuracy_bound(drawn, a, count, delta),
        confidence,
        len(a),
    )


def _numbered(values: ArrayLike, name: str) -> tuple[np.ndarray, list[Any]]:
    """Replace labels of any type by 0, 1, ..., and list the labels in that order."""
    array = np.asarray(values)
    if array.ndim != 1 or not len(array):
        raise InputError(f"{name} must hold one value a row, but has shape {array.shape}")
    numbers: dict[Any, int] = {}
    try:
        indices = np.array([numbers.setdefault(value, len(numbers)) for value in array.tolist()])
    except TypeError:
        raise InputError(f"{name} must hold one value a row, but holds vectors or lists") from None
    # NaN and NaT differ from themselves, and pandas' NA answers neither True nor False.
    if any(value is None or str(value == value) != "True" for value in numbers):
        raise InputError(f"{name} has missing values; give them a label of their own")
    return indices, list(numbers)


def _class_count(seen: list[Any], classes: int | Sequence[Any] | None) -> int:
    if classes is None:
        count = len(seen)
    elif isinstance(classes, int | np.integer):
        count = int(classes)
        if count < len(seen):
            raise InputError(f"classes is {count}, but sensitive has {len(seen)} classes")
    else:
        count = len(set(classes))
        if strangers := [label for label in seen if label not in set(classes)]:
            raise InputError(f"sensitive has {len(strangers):,} label(s) that are not in classes")
    if count < 2:
        raise InputError("sensitive has one class only, so nothing can be certified")
    return count


def _probabilities(codes: ArrayLike) -> np.ndarray:
    advice = "Pass one code a row, or code probabilities; quantise a continuous release first."
    try:
        array = np.asarray(codes, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"two-dimensional codes must be numbers. {advice}") from None
    totals = array.sum(axis=1, keepdims=True)
    if not ((array >= 0).all() and np.allclose(totals, 1, rtol=0, atol=1e-4)):
        raise InputError(f"the rows of codes are not probabilities that sum to 1. {advice}")
    return array / totals

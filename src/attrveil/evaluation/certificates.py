"""Upper bounds on every attacker of a finite release. The proof is in docs/certificates.md."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attrveil.errors import InputError
from attrveil.evaluation.intervals import upper_limit
from attrveil.randomness import draw_codes, stream

DELTA = 0.05  # the pipeline certifies at 95% confidence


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
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}")
    a, seen = _number(sensitive, "sensitive")
    count = _class_count(seen, classes)
    if np.ndim(codes) == 2:
        release = _probabilities(codes)
        # Seeded by the labels: a repeated call agrees, and other data gets another draw.
        drawn = draw_codes(release, stream(zlib.crc32(a.tobytes()), "certificate"))
    else:
        release = drawn = _number(codes, "codes")[0]
    if len(release) != len(a):
        raise InputError(f"codes has {len(release)} rows, but sensitive has {len(a)}")
    delta = 1 - confidence
    return Certificate(
        advantage_bound(release, a, count, delta),
        accuracy_bound(drawn, a, count, delta),
        confidence,
        len(a),
    )


def tabulate(release: np.ndarray, a: np.ndarray, classes: int) -> np.ndarray:
    """The (class, code) counts of integer codes, or the expected counts of code probabilities."""
    if release.ndim == 1:
        codes = int(release.max(initial=0)) + 1
        return np.bincount(a * codes + release, minlength=classes * codes).reshape(classes, codes)
    return np.stack([np.bincount(a, column, classes) for column in release.T], axis=1)


def total_variations(table: np.ndarray) -> np.ndarray:
    """For each class, the distance between its code frequencies and those of the rest."""
    rest = table.sum(axis=0) - table
    own, other = (t / np.maximum(t.sum(axis=1, keepdims=True), 1e-12) for t in (table, rest))
    return np.abs(own - other).sum(axis=1) / 2


def slack(class_rows: np.ndarray, delta: float, rows: int | None = None) -> np.ndarray:
    """Hoeffding's allowance for each class against the rest; infinite where either has no rows."""
    with np.errstate(divide="ignore"):
        inverse_rows = 1 / class_rows + 1 / ((rows or class_rows.sum()) - class_rows)
    return np.sqrt(np.log(1 / delta) / 2 * inverse_rows)


def advantage_bound(release: np.ndarray, a: np.ndarray, classes: int, delta: float) -> float:
    observed = total_variations(tabulate(release, a, classes))
    return min(1.0, float((observed + slack(np.bincount(a, minlength=classes), delta)).max()))


def accuracy_bound(codes: np.ndarray, a: np.ndarray, classes: int, delta: float) -> float:
    best_lookup = tabulate(codes, a, classes).max(axis=0).sum()
    return float(upper_limit(best_lookup, len(a), delta))


def accuracy_ends(
    codes: np.ndarray, a: np.ndarray, classes: int, delta: float
) -> tuple[float, float]:
    """Bounds on the accuracy with the codes and with none, which hold together.

    Mixing a constant code into a share t of the rows gives at most (1 − t)·first + t·second.
    """
    constant = accuracy_bound(np.zeros_like(codes), a, classes, delta / 10)
    return accuracy_bound(codes, a, classes, delta - delta / 10), constant


def _number(values: ArrayLike, name: str) -> tuple[np.ndarray, list[Any]]:
    """Replace labels of any type by 0, 1, ..., and list the labels in that order."""
    array = np.asarray(values, dtype=object)
    if array.ndim != 1 or not len(array):
        raise InputError(f"{name} must hold one value a row, but has shape {array.shape}")
    numbers: dict[Any, int] = {}
    indices = np.array([numbers.setdefault(value, len(numbers)) for value in array.tolist()])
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
            raise InputError(f"sensitive has labels that are not in classes: {strangers[:5]}")
    if count < 2:
        raise InputError(f"sensitive has one class only ({seen[0]!r}), so nothing can be certified")
    return count


def _probabilities(codes: ArrayLike) -> np.ndarray:
    advice = "Pass one code a row, or code probabilities; quantise a continuous release first."
    try:
        array = np.asarray(codes, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"two-dimensional codes must be numbers. {advice}") from error
    totals = array.sum(axis=1, keepdims=True)
    if not ((array >= 0).all() and np.allclose(totals, 1, rtol=0, atol=1e-4)):
        raise InputError(f"the rows of codes are not probabilities that sum to 1. {advice}")
    return array / totals

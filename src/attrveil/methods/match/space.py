"""The space in which distance stands for loss of use."""

from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import flatten
from attrveil.encoders.stages import Affine, Curves

KNOTS = 40
COMPONENTS = 64
SAMPLE_ROWS = 20_000
SAMPLE_NUMBERS = 30_000_000


class Curve(NamedTuple):
    feature: int
    knots: np.ndarray
    heights: np.ndarray


def column_curves(x: np.ndarray, features: list[int]) -> Curves:
    """Describes one column of a table by outputs whose variances add up to 1.

    A number counts both by its rank and by its value. A category or a word counts by its mark.
    """
    x = x[:SAMPLE_ROWS]
    numbers, marks = [], []
    for feature in features:
        ordered = np.sort(x[:, feature])
        knots = np.unique(ordered)
        if len(knots) <= 2:
            marks.append(Curve(feature, knots, np.arange(len(knots), dtype=float)))
            continue
        if len(knots) > KNOTS:
            knots = np.unique(np.quantile(ordered, np.linspace(0.005, 0.995, KNOTS)))
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        for heights in (ranks, knots):
            numbers += _scaled(x, [Curve(feature, knots, heights.astype(float))], 1)
    variance = 0.5 if numbers and marks else 1
    curves = _scaled(x, numbers, variance) + _scaled(x, marks, variance)

    def padded(values: np.ndarray) -> np.ndarray:
        return np.pad(values, (0, KNOTS - len(values)), mode="edge")

    return Curves(
        tuple(curve.feature for curve in curves),
        np.array([padded(curve.knots) for curve in curves]),
        np.array([padded(curve.heights) for curve in curves]),
    )


def side_by_side(columns: list[Curves]) -> Curves:
    return Curves(
        tuple(feature for column in columns for feature in column.inputs),
        np.vstack([column.knots for column in columns]),
        np.vstack([column.heights for column in columns]),
    )


def main_components(rows: np.ndarray, emphasis: float, seed: int) -> Affine:
    """The leading principal components, with a total variance of 1.

    Each is stretched by its own deviation to the power `emphasis`. A stand-in cannot match its
    person in every direction, and the directions that many features share serve the most tasks.
    """
    from sklearn.utils.extmath import randomized_svd  # seconds to import

    sample = flatten(rows[: min(SAMPLE_ROWS, SAMPLE_NUMBERS // rows[0].size)])
    mean = sample.mean(axis=0)
    count = min(COMPONENTS, *sample.shape)
    _, lengths, directions = randomized_svd(sample - mean, count, random_state=seed)
    deviations = lengths / np.sqrt(len(sample))
    stretch = deviations**emphasis
    weight = directions.T * stretch / (np.linalg.norm(stretch * deviations) or 1)
    return Affine(weight.astype(np.float32), (-mean @ weight).astype(np.float32))


def _scaled(x: np.ndarray, curves: list[Curve], variance: float) -> list[Curve]:
    total = sum(np.interp(x[:, c.feature], c.knots, c.heights).var() for c in curves)
    factor = np.sqrt(variance / total) if total else 0
    return [curve._replace(heights=curve.heights * factor) for curve in curves]

"""The attackers' inputs: every column's own value, and each other reading that shows a sign."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from attrveil.auditing.cells import RANGES
from attrveil.auditing.readings import Amounts, Categories, Reading, class_chances
from attrveil.auditing.sample import Sample
from attrveil.core.dataset import Dataset

LEAST_SIGN = 3.5  # standard errors
MOST_LEARNT = 300  # features from the readings that must show a sign
MOST_MARKS, FEWEST_MARKS_EACH, MOST_MARKS_EACH = 300, 10, 100


class Block(NamedTuple):
    """The features of one reading."""

    reading: Reading
    x: np.ndarray  # a row for each row of the sample
    learnt: bool  # from the training rows' classes, so that only other rows can test it
    pooled: bool = False  # over each person's rows


@dataclass(frozen=True)
class Features:
    blocks: list[Block]
    signs: dict[Reading, float]  # of every reading that shows one, clearest first

    @property
    def columns(self) -> list[str]:
        """The column behind each feature."""
        return [block.reading.column for block in self.blocks for _ in range(block.x.shape[1])]

    def without(self, columns: Collection[str]) -> "Features":
        signs = {
            reading: sign for reading, sign in self.signs.items() if reading.column not in columns
        }
        return Features([b for b in self.blocks if b.reading.column not in columns], signs)

    def dataset(self, data: Dataset) -> Dataset:
        """The sample's `data`, with these as its features."""

        def rows(places: np.ndarray) -> np.ndarray:
            nothing = [np.zeros((len(places), 1))]  # the attackers need some input
            parts = [block.x[places] for block in self.blocks] or nothing
            return np.hstack(parts, dtype=np.float32)

        return data.map(rows)


def features_of(readings: list[Reading], sample: Sample, data: Dataset) -> Features:
    """`data` is the sample's, for one attribute. Only its training rows' classes are read."""
    classes, a = data.attribute.classes, sample.classes_of(data)
    signs: dict[Reading, float] = {}
    if not data.attribute.has_many_classes:  # there, each reading would give too many features
        clearest_first = sorted(_signs(readings, sample, a), key=lambda pair: -pair[1])
        signs = {reading: sign for reading, sign in clearest_first if sign >= LEAST_SIGN}
    chosen = _affordable(signs, classes)
    plain = [
        reading for reading in readings if isinstance(reading, Categories) and not reading.aspect
    ]
    marks = int(np.clip(MOST_MARKS // max(1, len(plain)), FEWEST_MARKS_EACH, MOST_MARKS_EACH))

    blocks = []
    for reading in readings:
        if isinstance(reading, Categories) and not reading.aspect:
            blocks.append(Block(reading, reading.marks(marks), learnt=False))
        if reading in chosen or not reading.needs_sign:
            x = reading.features(sample, a, classes).astype(np.float32)
            blocks.append(Block(reading, x, reading.learns))
    blocks = [block for block in blocks if block.x.shape[1]]
    if sample.has_several_rows:
        blocks += [pooled for block in blocks for pooled in _pooled(block, sample)]
    return Features(blocks, signs)


def _signs(
    readings: list[Reading], sample: Sample, a: np.ndarray
) -> Iterator[tuple[Reading, float]]:
    """A number's digits follow from its size, so they must show a sign beyond its ranges."""
    knowing_nothing = class_chances(np.zeros(len(a), int), sample, a)
    for _, own in groupby(readings, key=lambda reading: reading.column):
        expected = knowing_nothing
        for reading in own:
            yield reading, reading.sign(sample, a, expected)
            if isinstance(reading, Categories) and reading.aspect == RANGES:
                expected = class_chances(reading.codes, sample, a)


def _affordable(signs: dict[Reading, float], classes: int) -> set[Reading]:
    """Each column's clearest reading, then each column's second, and so on while there is room."""
    turns: dict[str, list[Reading]] = {}
    for reading in signs:
        if reading.needs_sign:
            turns.setdefault(reading.column, []).append(reading)
    ranked = [(turn, reading) for own in turns.values() for turn, reading in enumerate(own)]
    ranked.sort(key=lambda pair: (pair[0], -signs[pair[1]]))
    room = max(10, MOST_LEARNT // (1 if classes == 2 else classes))
    return {reading for _, reading in ranked[:room]}


def _pooled(block: Block, sample: Sample) -> Iterator[Block]:
    """The mean over each person's rows; and, of a column's own amounts, how much they vary."""
    x = block.x.astype(np.float32)
    means = sample.person_means(x)
    if np.allclose(means, x, atol=1e-4):
        return
    yield block._replace(x=means, pooled=True)
    if isinstance(block.reading, Amounts) and not block.reading.aspect:
        spread = np.sqrt(sample.person_means((x - means) ** 2))
        yield Block(replace(block.reading, aspect="its spread"), spread, learnt=False, pooled=True)

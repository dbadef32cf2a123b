"""The attackers' inputs: every column's own value, and each other clue that shows a sign."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from attrveil.core.dataset import Dataset
from attrveil.protection.examination.clues import Amounts, Categories, Clue, Meaning, class_chances
from attrveil.protection.examination.readings import RANGES
from attrveil.protection.examination.sample import Sample

LEAST_SIGN = 3.5  # standard errors
MOST_LEARNT = 300  # features from the clues that must show a sign
MOST_MARKS, FEWEST_MARKS_EACH, MOST_MARKS_EACH = 300, 10, 100
# These go in without a sign, as they may tell only in combination.
ALWAYS = ("", "whether it is missing", "time of day", "weekday", "month")


class Block(NamedTuple):
    """The features of one clue."""

    clue: Clue
    x: np.ndarray  # a row for each row of the sample
    learnt: bool  # from the training rows' classes, so that only other rows can test it
    pooled: bool = False  # over each person's rows


@dataclass(frozen=True)
class Features:
    blocks: list[Block]
    signs: dict[Clue, float]  # of every clue that shows one, clearest first

    @property
    def columns(self) -> list[str]:
        """The column behind each feature."""
        return [block.clue.column for block in self.blocks for _ in range(block.x.shape[1])]

    def without(self, columns: Collection[str]) -> "Features":
        signs = {clue: sign for clue, sign in self.signs.items() if clue.column not in columns}
        return Features([b for b in self.blocks if b.clue.column not in columns], signs)

    def dataset(self, data: Dataset) -> Dataset:
        """The sample's `data`, with these as its features."""

        def rows(places: np.ndarray) -> np.ndarray:
            nothing = [np.zeros((len(places), 1))]  # the attackers need some input
            parts = [block.x[places] for block in self.blocks] or nothing
            return np.hstack(parts, dtype=np.float32)

        return data.map(rows)


def features_of(clues: list[Clue], sample: Sample, data: Dataset) -> Features:
    """`data` is the sample's, for one attribute. Only its training rows' classes are read."""
    classes, a = data.attribute.classes, sample.classes_of(data)
    signs: dict[Clue, float] = {}
    if not data.attribute.has_many_classes:  # there, each clue would give too many features
        clearest_first = sorted(_signs(clues, sample, a), key=lambda pair: -pair[1])
        signs = {clue: sign for clue, sign in clearest_first if sign >= LEAST_SIGN}
    chosen = _affordable(signs, classes)
    plain = [clue for clue in clues if isinstance(clue, Categories) and not clue.reading]
    marks = int(np.clip(MOST_MARKS // max(1, len(plain)), FEWEST_MARKS_EACH, MOST_MARKS_EACH))

    blocks = []
    for clue in clues:
        if isinstance(clue, Categories) and not clue.reading:
            blocks.append(Block(clue, clue.marks(marks), learnt=False))
        if clue in chosen or _needs_no_sign(clue):
            x = clue.features(sample, a, classes).astype(np.float32)
            blocks.append(Block(clue, x, clue.learns))
    blocks = [block for block in blocks if block.x.shape[1]]
    if sample.has_several_rows:
        blocks += [pooled for block in blocks for pooled in _pooled(block, sample)]
    return Features(blocks, signs)


def _needs_no_sign(clue: Clue) -> bool:
    return isinstance(clue, Meaning) or (isinstance(clue, Amounts) and clue.reading in ALWAYS)


def _signs(clues: list[Clue], sample: Sample, a: np.ndarray) -> Iterator[tuple[Clue, float]]:
    """A number's digits follow from its size, so they must show a sign beyond its ranges."""
    knowing_nothing = class_chances(np.zeros(len(a), int), sample, a)
    for _, own in groupby(clues, key=lambda clue: clue.column):
        expected = knowing_nothing
        for clue in own:
            yield clue, clue.sign(sample, a, expected)
            if isinstance(clue, Categories) and clue.reading == RANGES:
                expected = class_chances(clue.codes, sample, a)


def _affordable(signs: dict[Clue, float], classes: int) -> set[Clue]:
    """Each column's clearest clue, then each column's second, and so on while there is room."""
    turns: dict[str, list[Clue]] = {}
    for clue in signs:
        if not _needs_no_sign(clue):
            turns.setdefault(clue.column, []).append(clue)
    ranked = [(turn, clue) for own in turns.values() for turn, clue in enumerate(own)]
    ranked.sort(key=lambda pair: (pair[0], -signs[pair[1]]))
    room = max(10, MOST_LEARNT // (1 if classes == 2 else classes))
    return {clue for _, clue in ranked[:room]}


def _pooled(block: Block, sample: Sample) -> Iterator[Block]:
    """The mean over each person's rows; and, of a column's own amounts, how much they vary."""
    x = block.x.astype(np.float32)
    means = sample.person_means(x)
    if np.allclose(means, x, atol=1e-4):
        return
    yield block._replace(x=means, pooled=True)
    if isinstance(block.clue, Amounts) and not block.clue.reading:
        spread = np.sqrt(sample.person_means((x - means) ** 2))
        yield Block(replace(block.clue, reading="its spread"), spread, learnt=False, pooled=True)

"""How true a cleaned table is as a whole: its columns' distributions, correlations and rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attrveil.encoders.table_model import GIVEN, LEADING, released_levels
from attrveil.files.table import Table
from attrveil.findings.outcome import Band, Correlations, Distribution, Fidelity, KeptRule
from attrveil.protection.match.cells import texts_like
from attrveil.protection.match.tables import TableReader
from attrveil.synthesis.discovery import ANY_NUMBER
from attrveil.synthesis.generator import Generator
from attrveil.synthesis.levels import CROWD, FEW_NUMBERS, Cells, Levels
from attrveil.synthesis.rules import Apart, Determines, Ordered, Rule, Sum

SHOWN_COLUMNS, SHOWN_BANDS, SHOWN_PAIRS = 3, 12, 3
MOST_CORRELATED = 100
LEAST_FILLED = 0.1  # of the rows have both cells, or a correlation is mostly chance


@dataclass(frozen=True)
class HeldOutRows:
    """Every value that it names is a level of the generator, and so nobody's own."""

    generator: Generator
    reader: TableReader
    given: str  # the name of what is given
    table: Table  # of the held-out people
    true: list[Cells]
    cleaned: list[Cells]
    others: list[Cells]  # as many other people's true rows, which show what chance gives

    def fidelity(self) -> Fidelity:
        distances = [self._distances(column) for column in range(len(self.true))]
        beyond_chance = np.array([distance - chance for distance, chance in distances])
        worst = np.argsort(-beyond_chance, kind="stable")[:SHOWN_COLUMNS].tolist()
        shown = [
            Distribution(
                self._name(LEADING + c), distances[c][0], distances[c][1], list(self._bands(c))
            )
            for c in worst
        ]
        return Fidelity(shown, self._correlations(), list(self._rules()))

    def _counts(self, column: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each level's band; and the true, the cleaned and the other people in each band."""
        levels = self.generator.levels[LEADING + column]
        bands = np.append(_bands_of(levels), len(levels))  # the last is for an unknown cell
        samples = (own[column] for own in (self.true, self.cleaned, self.others))
        return bands, [
            np.bincount(bands[levels.codes_of(s)], minlength=len(bands)) for s in samples
        ]

    def _distances(self, column: int) -> tuple[float, float]:
        true, cleaned, others = (counts / counts.sum() for counts in self._counts(column)[1])
        return np.abs(true - cleaned).sum() / 2, np.abs(true - others).sum() / 2

    def _bands(self, column: int) -> Iterator[Band]:
        bands, (true, cleaned, _) = self._counts(column)
        commonest = np.argsort(-true[:-1], kind="stable")[:SHOWN_BANDS]
        shown = np.sort(commonest[true[commonest] >= CROWD])
        for band in shown:
            ends = self._texts(LEADING + column, np.flatnonzero(bands == band)[[0, -1]])
            label = " to ".join(dict.fromkeys(ends))
            yield Band(label, true[band] / true.sum(), cleaned[band] / cleaned.sum())
        rest = [1 - counts[shown].sum() / counts.sum() for counts in (true, cleaned)]
        if any(rest):
            yield Band(None, *rest)

    def _correlations(self) -> Correlations | None:
        levels = released_levels(self.generator)
        columns = [c for c, own in enumerate(levels) if len(own.numbers) > 1][:MOST_CORRELATED]
        true, cleaned, others = (
            pd.DataFrame({c: own[c].numbers for c in columns})
            .rank()
            .corr(min_periods=int(LEAST_FILLED * len(self.table)))
            .to_numpy()
            for own in (self.true, self.cleaned, self.others)
        )
        pairs = np.triu(np.isfinite(true + cleaned + others), 1).nonzero()
        if not len(pairs[0]):
            return None
        errors, chances = (np.abs(true - own)[pairs] for own in (cleaned, others))
        worst = [self._name(LEADING + columns[side[errors.argmax()]]) for side in pairs]
        return Correlations(errors.mean(), errors.max(), worst, chances.mean(), chances.max())

    def _rules(self) -> Iterator[KeptRule]:
        determined = [{*r.columns} for r in self.generator.rules if isinstance(r, Determines)]
        for rule in self.generator.rules:
            is_implied = isinstance(rule, Apart) and {*rule.columns} in determined
            if not is_implied and max(rule.columns) < self.generator.width:
                yield self._described(rule)

    def _described(self, rule: Rule) -> KeptRule:
        names = list(map(self._name, rule.columns))
        if isinstance(rule, Sum):
            return KeptRule("sum", names, signs=list(rule.signs), constant=rule.constant)
        if isinstance(rule, Ordered):
            return KeptRule("below" if rule.strictly else "at most", names)
        if not isinstance(rule, Apart):
            return KeptRule("determines", names)
        pairs = np.argwhere(rule.never)
        examples = [
            [
                None
                if category == ANY_NUMBER
                else self._texts(column, np.flatnonzero(own == category))[0]
                for column, own, category in zip(rule.columns, rule.categories, pair, strict=True)
            ]
            for pair in pairs[:SHOWN_PAIRS]
        ]
        return KeptRule("apart", names, pairs=len(pairs), examples=examples)

    def _name(self, column: int) -> str:
        return self.given if column == GIVEN else self.reader.generated[column - LEADING].name

    def _texts(self, column: int, codes: np.ndarray) -> list[str]:
        levels = self.generator.levels[column]
        if column == GIVEN:
            return [levels.words[code] for code in codes]
        encoded, cells = self.reader.generated[column - LEADING], levels.cells_of(codes)
        texts = texts_like(self.table[encoded.name], self.true[column - LEADING], cells, encoded)
        return [text.strip() or "(blank)" for text in texts]


def _bands_of(levels: Levels) -> np.ndarray:
    """Many numbers go by their tenths. Any other level is a band by itself."""
    bands, count = np.arange(len(levels)), len(levels.numbers)
    if count > FEW_NUMBERS:
        people = levels.counts[:count]
        bands[:count] = 10 * (np.cumsum(people) - people / 2) // people.sum()
    return bands

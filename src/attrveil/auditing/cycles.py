"""A reading of an order: trends, runs and cycles in the sequence of the classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from attrveil.auditing.readings import Reading, out_of_fold
from attrveil.auditing.sample import Sample
from attrveil.core.arrays import groups_of

STRETCH = 2**18  # places that are searched together
FEWEST_ROWS = 2000  # of a stretch, unless it has most of the rows
MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Cycles(Reading):
    """A clear pattern shows at some lag of the autocorrelation, and a faint one in its spectrum."""

    places: np.ndarray  # each row's, as a whole number

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        # Chance alone gives a little over 0 here, where other readings' signs are around 2.5.
        stretches = self._stretches(sample.data.train.x, a, expected.shape[1])
        return 2.5 + max((_patterns(x)[1].max() for _, _, x in stretches), default=-2.5)

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        """What the rows around predict of each class."""

        def learnt(taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
            found = np.zeros((len(asked), classes))
            for first, own, x in self._stretches(taught, a, classes):
                inside = np.flatnonzero(self.places[asked] // STRETCH == first // STRETCH)
                places = np.clip(self.places[asked[inside]] - first, 0, len(x) - 1)
                found[inside, own] = _predicted(x)[places]
            return found

        return out_of_fold(learnt, sample, classes)

    def _stretches(
        self, rows: np.ndarray, a: np.ndarray, classes: int
    ) -> Iterator[tuple[int, int, np.ndarray]]:
        """A first place, a class, and its mark at each place, with 0 where none is known."""
        commonest = np.argsort(-np.bincount(a[rows], minlength=classes), kind="stable")
        for own in (rows[part] for part in groups_of(self.places[rows] // STRETCH)):
            if len(own) < min(FEWEST_ROWS, len(rows) / 3):
                continue
            first = self.places[own].min()
            for one in [1] if classes == 2 else commonest[:MOST_CLASSES].tolist():
                # The room at the end keeps the sequence from meeting its own start.
                x = np.zeros(fft.next_fast_len(2 * int(np.ptp(self.places[own])) + 2, True), "f")
                x[self.places[own] - first] = (a[own] == one) - (a[own] == one).mean()
                if x.any():
                    yield first, one, x


def _patterns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The autocorrelation; and the standard errors beyond chance of each lag and frequency."""
    power = np.abs(fft.rfft(x)) ** 2
    sums = fft.irfft(power, len(x))
    variances = fft.irfft(np.abs(fft.rfft(x * x)) ** 2, len(x))
    lags = np.abs(sums) / np.sqrt(np.maximum(variances, 4 * np.abs(x).max() ** 4))
    lags[0], frequencies = 0, np.sqrt(2 * power / (x * x).sum())
    return sums, np.concatenate([lags, frequencies]) - np.sqrt(2 * np.log(len(x)))


def _predicted(x: np.ndarray) -> np.ndarray:
    """The sequence, filtered by the lags and the frequencies that stand out."""
    sums, excess = _patterns(x)
    lags, frequencies = np.split(excess > 0.5, [len(x)])
    spectrum = fft.rfft(x)
    filters = fft.rfft(sums * lags), frequencies
    parts = [fft.irfft(spectrum * one, len(x)) for one in filters]
    return np.sum([part / (part.std() or 1) for part in parts], axis=0)

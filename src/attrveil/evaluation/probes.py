"""The focal paper's protocol: its normal and strong classifiers, fitted on a frozen release."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from attrveil.data.dataset import Split
from attrveil.networks.focal import Classifier
from attrveil.training.game import correct
from attrveil.training.schedule import Schedule
from attrveil.training.supervised import Examples, Guess, fit_classifier, guess_of

STRONG_DROPOUT = 0.5


@dataclass(frozen=True)
class Probes:
    dropout: float
    epochs: int

    def normal(self, train: Split, check: Split, classes: int, seed: int) -> Guess:
        return guess_of(self.fit((train.x, train.a), (check.x, check.a), classes, seed))

    def strong(self, train: Split, check: Split, classes: int, seed: int) -> Guess:
        return guess_of(self.fit((train.x, train.a), (check.x, check.a), classes, seed, True))

    def fit(
        self, train: Examples, check: Examples, outputs: int, seed: int, strong: bool = False
    ) -> nn.Module:
        dropout = STRONG_DROPOUT if strong else self.dropout
        schedule = Schedule(
            optimiser="adam",
            learning_rate=0.003,
            batch_size=200,
            epochs=self.epochs,
            decay_every=int(np.ceil(0.8 * self.epochs)),
        )
        blueprint = Classifier(train[0].shape[1], outputs, dropout, strong)
        return fit_classifier(blueprint, schedule, train, check, seed, score=correct)

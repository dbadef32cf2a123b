"""The focal paper's probes: its normal and strong classifiers, fitted on a frozen release."""

import math
from dataclasses import dataclass

from torch import nn

from attrveil.core.dataset import Dataset, Split
from attrveil.core.target import SingleLabel, Target
from attrveil.encoders.release import Guess
from attrveil.networks.two_stream import Classifier
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, train_models
from attrveil.training.schedule import Schedule, UntilConverged
from attrveil.training.supervised import probabilities_of

STRONG_DROPOUT = 0.5
BATCH, RATE = 500, 0.01
# A probe has stalled once it has gained nothing for this long, by both counts.
STALL_EPOCHS, STALL_STEPS = 3, 100


@dataclass
class Probes:
    dropout: float
    epochs: int  # at most
    cut_short: int = 0  # how many fits have reached that limit before they converged

    def normal(self, train: Split, validation: Split, classes: int, seed: int) -> Guess:
        return probabilities_of(self.of_attribute(train, validation, classes, seed, strong=False))

    def strong(self, train: Split, validation: Split, classes: int, seed: int) -> Guess:
        return probabilities_of(self.of_attribute(train, validation, classes, seed, strong=True))

    def of_attribute(
        self, train: Split, validation: Split, classes: int, seed: int, strong: bool
    ) -> nn.Module:
        dropout = STRONG_DROPOUT if strong else self.dropout
        entry = Entry(seed, train.attribute_as_target(), validation.attribute_as_target())
        return self._fit(Classifier(train.x.shape[1], classes, dropout, strong), entry, SingleLabel)

    def of_target(self, data: Dataset, seed: int) -> nn.Module:
        blueprint = Classifier(data.train.x.shape[1], data.target.width, self.dropout)
        return self._fit(blueprint, Entry(seed, data.train, data.validation), type(data.target))

    def _fit(self, blueprint: Classifier, entry: Entry, target: type[Target]) -> nn.Module:
        batch = Schedule(batch_size=BATCH).for_rows(len(entry.train)).batch_size
        schedule = UntilConverged(
            optimiser="adam",
            learning_rate=RATE,
            batch_size=batch,
            epochs=self.epochs,
            decay_every=math.ceil(0.8 * self.epochs),
            patience=max(STALL_EPOCHS, math.ceil(STALL_STEPS * batch / len(entry.train))),
        )
        [result] = train_models(supervised({"net": blueprint}, target), [entry], schedule)
        self.cut_short += bool(schedule.next_rate(result.curve.tolist()))
        return result.net["net"]

"""The focal paper's probes: its normal and strong classifiers, fitted on a frozen release."""

from dataclasses import dataclass

from torch import nn

from attrveil.core.dataset import Dataset, Split
from attrveil.core.target import SingleLabel, Target
from attrveil.encoders.release import Guess
from attrveil.networks.two_stream import Classifier
from attrveil.training.loop import Entry
from attrveil.training.supervised import fit_until_converged, probabilities_of

STRONG_DROPOUT = 0.5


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
        result, has_converged = fit_until_converged(blueprint, entry, target, self.epochs)
        self.cut_short += not has_converged
        return result.net["net"]

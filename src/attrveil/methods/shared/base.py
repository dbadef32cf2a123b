"""What a method is given, and what it must give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from attrveil.data.dataset import Dataset, Labels, Split
from attrveil.encoders.encoder import Encoder
from attrveil.methods.shared.focal_setup import FocalSetup
from attrveil.networks.blueprints import Blueprint, Chain, Mlp
from attrveil.networks.convolutional import WideResNet
from attrveil.networks.focal import Classifier, ImageTrunk
from attrveil.settings import Settings
from attrveil.training.schedule import Schedule

MAX_SIDE = 64


@dataclass(frozen=True)
class Task:
    """Everything that a fit may see. Of the test rows that is their number."""

    train: Split
    validation: Split
    test_rows: int
    labels: Labels
    categories: list[list[int]]
    hidden: tuple[int, ...]
    schedule: Schedule
    checkpoints: Path | None
    focal: FocalSetup | None = None  # set if the experiment follows the focal paper
    # If the classes are combinations of several attributes: for each, the groups that it is in.
    members: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        hidden: tuple[int, ...],
        schedule: Schedule,
        checkpoints: Path | None = None,
        focal: FocalSetup | None = None,
    ) -> Self:
        visible = data.train, data.validation, len(data.test.a), data.labels, data.categories
        return cls(*visible, hidden, schedule, checkpoints, focal)

    @property
    def targets(self) -> int:
        return len(self.labels.target)

    @property
    def classes(self) -> int:
        return len(self.labels.sensitive)

    def extractor(self, shape: tuple[int, ...] | None = None) -> Blueprint:
        """The experiment's feature network f, for the data's own shape unless told another."""
        shape = shape or self.train.x.shape[1:]
        if self.focal:
            trunk = self.trunk(shape)
            return Chain((trunk, self.stream(trunk.width, self.focal.latent)))
        return WideResNet(shape, self.hidden) if len(shape) == 3 else Mlp(shape, self.hidden)

    def head(self, inputs: int, outputs: int) -> Blueprint:
        """The experiment's network for reading a label from f's output."""
        return self.classifier(inputs, outputs) if self.focal else Mlp((inputs,), outputs=outputs)

    @property
    def setup(self) -> FocalSetup:
        """The focal paper's methods take its defaults in any other experiment."""
        return self.focal or FocalSetup()

    def trunk(self, shape: tuple[int, ...] | None = None) -> Blueprint:
        shape = shape or self.train.x.shape[1:]
        return ImageTrunk(shape, self.hidden) if len(shape) == 3 else Mlp(shape, self.hidden)

    def stream(self, inputs: int, outputs: int) -> Blueprint:
        middle = self.setup.stream
        return Chain((Mlp((inputs,), outputs=middle), Mlp((middle,), outputs=outputs)))

    def classifier(self, inputs: int, outputs: int) -> Blueprint:
        return Classifier(inputs, outputs, self.setup.dropout)

    def checkpoint(self, name: str) -> Path | None:
        return self.checkpoints / name if self.checkpoints else None


class Method(Settings):
    """A method's fields are its settings in config."""

    uses_gpu: ClassVar[bool] = True
    takes_multilabel: ClassVar[bool] = True
    max_classes: ClassVar[int | None] = None
    analysed: ClassVar[bool] = False  # its encoders have the views of the focal paper's analyses
    keeps_rows: ClassVar[bool] = False  # in its encoder, which may then not be shared
    holds_all_rows: ClassVar[bool] = False  # as floats, which rules out large images

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        """One encoder for each seed, depending on that seed alone."""
        raise NotImplementedError

    def objection(self, labels: Labels, pixels: int = 0) -> str | None:
        """Why the method cannot take such data, if so."""
        if labels.multilabel and not self.takes_multilabel:
            return "cannot take a multi-label target"
        if self.max_classes and len(labels.sensitive) > self.max_classes:
            return f"takes at most {self.max_classes} sensitive classes"
        if self.holds_all_rows and pixels > 3 * MAX_SIDE**2:
            return (
                f"holds all rows in memory as floats, and so takes an `image_size` of at most "
                f"{MAX_SIDE}. Use smaller images or an `embedding`."
            )
        return None

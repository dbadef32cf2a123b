"""What a method is given, and what it must give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from attrveil.data.dataset import Dataset, Labels, Split
from attrveil.encoders.encoder import Encoder
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.networks.convolutional import WideResNet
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

    @classmethod
    def of(
        cls,
        data: Dataset,
        hidden: tuple[int, ...],
        schedule: Schedule,
        checkpoints: Path | None = None,
    ) -> Self:
        visible = data.train, data.validation, len(data.test.a), data.labels, data.categories
        return cls(*visible, hidden, schedule, checkpoints)

    @property
    def targets(self) -> int:
        return len(self.labels.target)

    @property
    def classes(self) -> int:
        return len(self.labels.sensitive)

    def extractor(self, shape: tuple[int, ...] | None = None) -> Blueprint:
        """The experiment's feature network f, for the data's own shape unless told another."""
        shape = shape or self.train.x.shape[1:]
        return WideResNet(shape, self.hidden) if len(shape) == 3 else Mlp(shape, self.hidden)

    def checkpoint(self, name: str) -> Path | None:
        return self.checkpoints / name if self.checkpoints else None


class Method(Settings):
    """A method's fields are its settings in config."""

    uses_gpu: ClassVar[bool] = True
    takes_multilabel: ClassVar[bool] = True
    max_classes: ClassVar[int | None] = None
    holds_all_rows: ClassVar[bool] = False  # as floats, which rules out large images

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        """One encoder for each seed, depending on that seed alone."""
        raise NotImplementedError

    @classmethod
    def objection(cls, labels: Labels, pixels: int = 0) -> str | None:
        """Why the method cannot take such data, if so."""
        if labels.multilabel and not cls.takes_multilabel:
            return "cannot take a multi-label target"
        if cls.max_classes and len(labels.sensitive) > cls.max_classes:
            return f"takes at most {cls.max_classes} sensitive classes"
        if cls.holds_all_rows and pixels > 3 * MAX_SIDE**2:
            return (
                f"holds all rows in memory as floats, and so takes an `image_size` of at most "
                f"{MAX_SIDE}. Use smaller images or an `embedding`."
            )
        return None

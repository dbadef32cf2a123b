"""What a method is given, and what it must give back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from attrveil.core.arrays import flatten
from attrveil.core.attribute import Attribute, Given
from attrveil.core.dataset import Dataset, Split
from attrveil.core.settings import Settings
from attrveil.core.target import Target
from attrveil.encoders.encoder import Encoder
from attrveil.errors import InputError
from attrveil.methods.recipe import Recipe
from attrveil.training.schedule import Schedule

MAX_SIDE = 64  # of the images that a method can hold as floats


@dataclass(frozen=True)
class Task:
    """Everything that a fit may see. Of the test rows, that is only how many there are."""

    train: Split
    validation: Split
    test_rows: int
    target: Target
    attribute: Attribute
    given: Given | None
    categories: list[list[int]]
    marked_numbers: list[list[int]]
    embedded: list[int]
    recipe: Recipe
    checkpoints: Path | None

    @classmethod
    def of(cls, data: Dataset, recipe: Recipe, checkpoints: Path | None = None) -> Self:
        # A release is judged on the other targets, so it may not be fitted to them.
        return cls(
            train=replace(data.train, others=None),
            validation=replace(data.validation, others=None),
            test_rows=len(data.test),
            target=data.target,
            attribute=data.attribute,
            given=data.given,
            categories=data.categories,
            marked_numbers=data.marked_numbers,
            embedded=data.embedded_features,
            recipe=recipe,
            checkpoints=checkpoints,
        )

    @property
    def targets(self) -> int:
        return self.target.width

    @property
    def classes(self) -> int:
        return self.attribute.classes

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one row's features."""
        return self.train.x.shape[1:]

    @property
    def holds_vectors(self) -> bool:
        """Whether the rows are embeddings or images, and no table."""
        return len(self.embedded) == self.train.x[0].size

    @property
    def embedded_beside_columns(self) -> list[int]:
        """The features of a table's texts."""
        return [] if self.holds_vectors else self.embedded

    @property
    def schedule(self) -> Schedule:
        return self.recipe.training

    @property
    def for_scorers(self) -> list[Split]:
        """The training and validation rows, as a model of the target's scores takes them."""
        return [rows.map(flatten).learnable(self.target) for rows in (self.train, self.validation)]

    def checkpoint(self, name: str) -> Path | None:
        """The folder in which the training called `name` keeps its state."""
        return self.checkpoints / name if self.checkpoints else None


class Method(Settings):
    """A method's fields are its settings in config."""

    uses_gpu: ClassVar[bool] = True
    takes_multilabel: ClassVar[bool] = True
    takes_given: ClassVar[bool] = False
    takes_number: ClassVar[bool] = False  # as its target
    needs_target: ClassVar[bool] = True
    has_adversary: ClassVar[bool] = False  # against which its one stream is trained
    edits_features: ClassVar[bool] = False  # its vectors are the features, in the same units
    release_choices: ClassVar[tuple[str, ...]] = ()  # if it has several; the safest comes first
    max_classes: ClassVar[int | None] = None
    keeps_rows: ClassVar[bool] = False  # its encoder holds training rows, and must not be shared
    shares_weights: ClassVar[bool] = False  # it has a λ, `weight`, and `fit_weights`
    shares_large_networks: ClassVar[bool] = False  # among its λs, which is worth one long job
    holds_all_rows: ClassVar[bool] = False  # its fit holds them as floats, so no large images

    @property
    def is_ablation(self) -> bool:
        """Whether these settings turn the protection off, and so cannot stand for the method."""
        return False

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        """One encoder for each seed, depending on that seed alone."""
        return [self.fit_one(task, seed) for seed in seeds]

    def fit_one(self, task: Task, seed: int) -> Encoder:
        """Enough for a method whose seeds share no work."""
        raise NotImplementedError

    def fit_weights(
        self, task: Task, seeds: Sequence[int], weights: Sequence[float]
    ) -> list[Encoder]:
        """Like `fit`, but each seed is fitted at its own λ. A seed may occur several times."""
        raise NotImplementedError

    def apart_from_weight(self, large: bool = False) -> dict[str, Any]:
        """The settings that fits need in common to share work, with `large` networks or small."""
        shares = self.shares_large_networks if large else self.shares_weights
        return self.model_dump(mode="json", exclude={"weight"} if shares else None)

    def refuse_unsuitable(self, target: Target, attribute: Attribute, pixels: int = 0) -> None:
        """Raise an InputError if the method cannot take such data. `pixels` is an image's size."""
        if target.multilabel and not self.takes_multilabel:
            raise InputError("cannot take a multi-label target")
        if self.max_classes and attribute.classes > self.max_classes:
            raise InputError(f"takes at most {self.max_classes} sensitive classes")
        if self.holds_all_rows and pixels > 3 * MAX_SIDE**2:
            raise InputError(
                f"holds all rows in memory as floats, and so takes an `image_size` of at most "
                f"{MAX_SIDE}. Use smaller images or an `embedding`."
            )

    @classmethod
    def options_refused(cls) -> list[str]:
        """The options of `protect` that the method cannot take."""
        takes = {"given": cls.takes_given, "release": bool(cls.release_choices)}
        return [option for option, is_taken in takes.items() if not is_taken]

    @classmethod
    def budget_for(cls, max_advantage: float | None) -> float | None:
        """The budget that `protect` holds the release to, if the user asks for this one."""
        return max_advantage

    @classmethod
    def settings_to_protect(
        cls, budgets: list[float], codes: int | None, target: Target
    ) -> dict[str, Any]:
        """The settings that suit a user's own data, and carry out their budgets and codes."""
        return {}

"""The keys of an experiment, and the sweeps that they describe."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self, get_origin

from pydantic import BeforeValidator, Field, field_validator, model_validator

from attrveil.core.calls import imported
from attrveil.core.dataset import LabelNames
from attrveil.core.settings import Settings, validated
from attrveil.data import sources
from attrveil.data.model_files import TEXT_MODEL
from attrveil.errors import InputError, unknown
from attrveil.methods.registry import METHODS
from attrveil.papers.focal.paper import FocalPaper, FocalSetup
from attrveil.papers.paper import Paper
from attrveil.papers.tradeoffs.paper import TradeoffsPaper
from attrveil.pipeline.config import File, Seeds
from attrveil.report.selection import Selection
from attrveil.training.schedule import Schedule


class Needs(Settings):
    threads: int = Field(1, ge=1, description="Cores of a job")
    mem_mb: int = Field(3000, ge=1, description="Memory of a job's first attempt")
    minutes: int = Field(30, ge=1, description="Time limit of a job's first attempt")


class Resources(Settings):
    seeds_per_job: int = Field(10, ge=1, description="Seeds that train side by side")
    gpu: bool = Field(True, description="Whether the neural methods ask for a GPU")
    train: Needs = Field(Needs(), description="For training jobs")
    attack: Needs = Field(Needs(), description="For decoding, preprocessing and attack jobs")
    embed: Needs = Field(Needs(minutes=120), description="For computing embeddings")


class Embedding(Settings):
    model: str = Field(description="A name on the Hugging Face Hub, or a folder")
    revision: str | None = Field(None, description="A commit on the Hub; by default the newest")
    size: int = Field(224, ge=16, le=1024, description="Side of the images that the model gets")


def _as_sweeps(given: Any) -> Any:
    """A method's settings in config may be one mapping, a list of them, or nothing."""
    if isinstance(given, list) and given:
        return given
    return [given or {}]


OWN_KEYS = (
    *("target", "id", "drop", "learn_from", "categorical"),
    *("pool", "leave_out", "label_table", "text", "split"),
)


class Experiment(File):
    model_config = File.model_config | {"coerce_numbers_to_str": True}  # nameless columns are 1, 2

    dataset: str = Field(description="`adult`, `utkface`, `cifar100`, `celeba`, or your own file")
    sensitive: str = Field(description="What to hide; for Adult, `gender`, `age` or `education`")
    # For the user's own file, as the options of `attrveil protect`.
    target: str | None = Field(None, description="The column to predict")
    id: str | None = Field(None, description="The column that says which rows are one person")
    drop: tuple[str, ...] = Field((), description="Columns to leave out")
    learn_from: tuple[str, ...] = Field((), description="Dates and counters to use as features")
    categorical: tuple[str, ...] = Field((), description="Columns whose numbers are codes")
    pool: tuple[str, ...] = Field((), description="Sensitive classes that count as one, as `A,B`")
    leave_out: tuple[str, ...] = Field((), description="Sensitive classes whose rows are left out")
    label_table: str | None = Field(None, description="The labels of embeddings or images")
    text: tuple[str, ...] = Field((), description="Columns to embed with a sentence model")
    split: str | None = Field(None, description="The column that says train, validation or test")
    other_targets: tuple[str, ...] = Field(
        (), description="What else each release is probed for: Adult's tasks, or your own columns"
    )
    seeds: Seeds | None = Field(None, description="How many, or a list; by default the preset's")
    max_rows: int | None = Field(
        None, ge=100, description="Scale down to this many rows in each split"
    )
    image_size: int | None = Field(
        None, ge=8, le=512, description="Side of the decoded images; by default the paper's"
    )
    identities: int | None = Field(
        None, ge=2, description="Scale CelebA down to this many, those with the most images"
    )
    embedding: Embedding | None = Field(
        None, description="Give the methods a frozen model's embeddings in place of pixels or text"
    )
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (64, 64), min_length=1, description="Widths of the feature network's layers or blocks"
    )
    training: Schedule = Field(Schedule(), description="For every network of a method")
    focal: FocalSetup | None = Field(
        None, description="Follow the focal paper's networks and protocol"
    )
    quantised_codes: int = Field(
        16, ge=2, le=256, description="Codes in the quantised version of a release"
    )
    methods: dict[str, Annotated[list[dict[str, Any]], BeforeValidator(_as_sweeps)]] = Field(
        min_length=1, description="By name, with their settings or a list of such. A list is swept"
    )
    attackers: tuple[str, ...] = Field(
        (), description="Attackers of your own that join the panel, each as `module:name`"
    )
    aliases: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], str] = Field(
        {}, description="Plain names for methods, to use in `methods` and `only`"
    )
    only: tuple[str, ...] | None = Field(
        None, min_length=1, description="Run just these of `methods`"
    )
    selection: Selection = Field(Selection(), description="How the report compares the methods")
    resources: Resources = Field(Resources(), description="Changes no result")

    @field_validator("dataset")
    @classmethod
    def _must_be_known(cls, name: str) -> str:
        if name not in sources.NAMES and not Path(name).expanduser().exists():
            raise InputError(f"{unknown('dataset', name, sources.NAMES)}, or a file that exists")
        return name

    @field_validator("attackers")
    @classmethod
    def _must_be_functions(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if ":" not in name or not callable(imported(name, "attacker")):
                raise InputError(f"'{name}' must name a function, as in `module:name`")
        return names

    @field_validator("aliases")
    @classmethod
    def _must_be_new(cls, aliases: dict[str, str]) -> dict[str, str]:
        if taken := aliases.keys() & METHODS.keys():
            raise InputError(f"'{taken.pop()}' is one of attrveil's methods. Choose another alias.")
        return aliases

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        if given.get("text") and given.get("embedding") is None:
            return given | {"embedding": {"model": TEXT_MODEL}}
        if given.get("dataset") in sources.IMAGE_SETS and given.get("image_size") is None:
            return given | {"image_size": sources.image_source(given["dataset"]).SIZE}
        return given

    @model_validator(mode="after")
    def _must_suit_the_dataset(self) -> Self:
        folder = self.own_file and Path(self.dataset).expanduser().is_dir()
        if self.own_file:
            if not self.target:
                raise ValueError(f"{self.dataset} needs a `target`")
            if folder and not (self.label_table and bool(self.image_size) != bool(self.embedding)):
                raise ValueError(
                    "a folder of images needs a `label_table`, and either an `image_size`, to "
                    "train from pixels, or an `embedding`"
                )
        else:
            source = sources.find_source(self.dataset)
            attributes, tasks = source.LABELS, getattr(source, "OTHER_TARGETS", {})
            if self.other_targets and not tasks:
                raise ValueError(f"{self.dataset} has no `other_targets`")
            if strange := [name for name in self.other_targets if name not in tasks]:
                raise unknown("other target", strange[0], tasks)
            if self.sensitive not in attributes:
                raise unknown("sensitive attribute", self.sensitive, attributes)
            if given := [key for key in OWN_KEYS if getattr(self, key)]:
                raise ValueError(f"`{given[0]}` is for your own file, not for {self.dataset}")
        has_images = folder or self.dataset in sources.IMAGE_SETS
        if self.text and (folder or self.label_table):
            raise ValueError("`text` is for a column of a table, and not for embeddings or images")
        if not has_images and (self.image_size or (self.embedding and not self.text)):
            raise ValueError(f"{self.dataset} has no images, so no `image_size` or `embedding`")
        if self.identities and self.dataset != "celeba":
            raise ValueError("only celeba has `identities`")
        if self.training.augment and not self.pixels:
            raise ValueError("`training.augment` needs images, not a table or embeddings")
        if self.focal and self.focal.settled >= self.training.epochs:
            raise ValueError("`focal.pretraining` and `focal.burn_in` leave no epoch to keep")
        return self

    def with_training(self, changes: dict[str, Any]) -> "Experiment":
        if not changes:
            return self
        training = self.training.model_dump() | changes
        return validated(Experiment, self.model_dump(exclude_unset=True) | {"training": training})

    @property
    def own_file(self) -> bool:
        return self.dataset not in sources.NAMES

    @property
    def paper(self) -> Paper:
        return FocalPaper(self.focal) if self.focal else TradeoffsPaper()

    @property
    def labels(self) -> LabelNames:
        """The names of the classes, as far as they are known before the data is read."""
        if self.own_file:
            return LabelNames.numbered(2, 2)
        labels = sources.find_source(self.dataset).LABELS[self.sensitive]
        return replace(labels, sensitive=labels.sensitive[: self.identities])

    @property
    def pixels(self) -> int:
        """How many numbers one image has if the methods get images, and otherwise 0."""
        return 3 * self.image_size**2 if self.image_size and not self.embedding else 0


def sweep(kind: type[Settings], given: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the listed values, except in settings that themselves take a list."""
    takes_a_list = {
        field.alias or name
        for name, field in kind.model_fields.items()
        if get_origin(field.annotation) in (tuple, list)
    }
    choices = []
    for key, value in given.items():
        is_swept = isinstance(value, list) and value and key not in takes_a_list
        choices.append(value if is_swept else [value])
    return [dict(zip(given, values, strict=True)) for values in product(*choices)]

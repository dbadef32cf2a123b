"""The keys of config/config.yaml and of presets, and how their files are found and combined."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    TypeAdapter,
    field_validator,
    model_validator,
)

from attrveil.core.settings import Settings
from attrveil.errors import unknown


def _as_seeds(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return list(range(TypeAdapter(PositiveInt).validate_python(given)))
    if not given or len(set(map(str, given))) < len(given):
        raise ValueError(f"should be a number, or a list of different seeds, not {given}")
    return given


# A count stands for the seeds 0, 1, ...
Seeds = Annotated[tuple[Annotated[int, Field(ge=0, lt=2**31)], ...], BeforeValidator(_as_seeds)]


class File(Settings):
    version: int = Field(1, ge=1, description="Format of this file")

    @field_validator("version")
    @classmethod
    def _must_not_be_newer(cls, version: int) -> int:
        if version > 1:
            raise ValueError(f"format {version} needs a newer attrveil")
        return version


class Cluster(Settings):
    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    account: str | None = Field(None, description="Slurm account")
    partition: str | None = Field(None, description="Partition; Slurm's default if unset")
    gpu_partition: str | None = Field(None, description="Partition for jobs that ask for a GPU")
    gpu_model: str | None = Field(None, description="GPU type, such as `a100`")
    max_minutes: int | None = Field(None, ge=1, description="No job asks for more time")
    max_mem_mb: int | None = Field(None, ge=1, description="No job asks for more memory")


class Config(File):
    preset: str = Field("quick", description="A file in `config/presets/`")
    seeds: Seeds | None = Field(None, description="How many, or a list; for every experiment")
    data_dir: Path | None = Field(None, description="Your own copies of the datasets' files")
    download: bool = Field(False, description="Fetch Adult from UCI, not from the package")
    gpu: bool = Field(True, description="`false`: never ask for or use a GPU")
    cluster: Cluster = Field(Cluster(), description="Where Slurm jobs go")

    @field_validator("data_dir")
    @classmethod
    def _must_be_a_folder(cls, path: Path | None) -> Path | None:
        if path and not path.expanduser().is_dir():
            raise ValueError(f"{path} is not a folder")
        return path and path.expanduser()


class Tolerance(Settings):
    task_accuracy: float = Field(0, ge=0, description="For the target")
    own_adversary_accuracy: float = Field(0, ge=0, description="For the paper's adversary")


class Preset(File):
    description: str = Field("", description="Shown at the top of the report")
    seeds: Seeds = Field(description="How many, or a list, for experiments that name none")
    tolerance: Tolerance = Field(
        Tolerance(), description="A miss of a published figure that is allowed whatever the spreads"
    )
    headline_budget: float = Field(
        0.05, gt=0, le=1, description="The budget of `channel` that the findings quote"
    )
    experiments: dict[str, dict[str, Any]] = Field(
        {}, description="By name: `use` an experiment file, and override any of its keys"
    )
    rehearses: str | None = Field(
        None, description="In place of `experiments`: a preset to try briefly, to learn its cost"
    )

    @model_validator(mode="after")
    def _must_run_something(self) -> Self:
        if bool(self.experiments) == bool(self.rehearses):
            raise ValueError("give either `experiments`, with at least one, or `rehearses`")
        return self


def names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("[!.]*.yaml"))


def find_yaml(folder: Path, name: object, what: str) -> Path:
    if name not in names_in(folder):
        raise unknown(what, name, names_in(folder))
    return folder / f"{name}.yaml"


def merged(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in override.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result

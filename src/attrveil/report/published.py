"""The papers' own figures, as config/published.yaml holds them."""

from collections.abc import Iterator
from typing import Any, Literal

from attrveil.settings import Settings

Figure = tuple[float, float]  # mean and standard deviation


class Distribution(Settings):
    number: int
    dataset: str
    sensitive: str
    counts: list[list[int]]  # a row for each value of A, a column for each value of Y


class Sweep(Settings):
    sensitive: str
    method: str
    task_accuracy: list[Figure]
    own_adversary_accuracy: list[Figure]


class Table6(Settings):
    dataset: str
    lambdas: list[float]
    sweeps: list[Sweep]


class Quoted(Settings):
    """A row of one of the focal paper's tables, as it is printed."""

    table: str
    dataset: str
    label: str
    task: str | None = None
    normal: str | None = None
    strong: str | None = None


class Focal(Settings):
    source: str
    rows: list[Quoted]


class Published(Settings):
    version: Literal[1] = 1
    source: str
    distributions: list[Distribution]
    setups: dict[str, dict[str, Any]]  # by dataset: the experiment's keys, as in the paper
    table_6: Table6
    focal: Focal

    def departures(self, experiment: dict[str, Any]) -> list[str]:
        """Where an experiment's config is not the paper's."""
        return list(_departures(experiment, self.setups.get(experiment["dataset"], {})))


def _departures(ours: dict[str, Any], paper: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, theirs in paper.items():
        if not isinstance(theirs, dict):
            if ours.get(key) != theirs:
                yield f"{path}{key} is {_word(ours.get(key))}, not {_word(theirs)}"
        elif key in ours:
            for part in ours[key] if isinstance(ours[key], list) else [ours[key] or {}]:
                yield from _departures(part, theirs, f"{key}.")


def _word(value: Any) -> str:
    return "unset" if value is None else str(value).lower()

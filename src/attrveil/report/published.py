"""The papers' own figures, as config/published.yaml holds them."""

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
    conditions: dict[str, Any]  # an experiment is comparable if it has these values
    lambdas: list[float]
    sweeps: list[Sweep]


class Published(Settings):
    version: Literal[1] = 1
    source: str
    distributions: list[Distribution]
    table_6: Table6

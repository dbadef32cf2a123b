"""The cost of a preset, estimated from a few steps of each of its methods."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK
from attrveil.report.rendering import render
from attrveil.report.text_table import TextTable, write_frame

HOUR, GIGABYTE = 3600, 10**9


@dataclass(frozen=True)
class Rehearsed:
    """One method of one experiment."""

    experiment: str
    method: str
    uses_gpu: bool
    epochs: list[int]  # of each of its settings in the whole preset
    share_of_rows: float
    training: dict[str, Any]  # what the job took
    attack: dict[str, Any]
    model_bytes: int
    status: str

    def row(self, seeds: int) -> dict[str, Any]:
        fits = seeds * len(self.epochs)
        # A method that has no epochs, such as trees or a solver, gets no estimate.
        epoch = (self.training["epoch_seconds"] or math.nan) / self.share_of_rows
        return {
            "experiment": self.experiment,
            "method": self.method,
            "uses_gpu": self.uses_gpu,
            "status": self.status,
            "train_seconds": self.training["seconds"],
            "attack_seconds": self.attack["seconds"],
            "memory_mb": max(self.training["memory_mb"], self.attack["memory_mb"]),
            "gpu_mb": self.training["gpu_mb"],
            "fits": fits,
            "epoch_seconds": epoch,
            "longest_fit_hours": epoch * max(self.epochs) / HOUR,
            "train_hours": epoch * sum(self.epochs) * seeds / HOUR,
            "attack_hours": self.attack["seconds"] / self.share_of_rows * fits / HOUR,
            "disk_gb": self.model_bytes * fits / GIGABYTE,
        }


MEASURED = {
    "train_seconds": "Training, s",
    "attack_seconds": "Attack, s",
    "memory_mb": "Memory, MB",
    "gpu_mb": "GPU memory, MB",
}
ESTIMATED = {
    "fits": "Fits",
    "epoch_seconds": "An epoch, s",
    "longest_fit_hours": "One fit, hours",
    "train_hours": "All fits, hours",
    "attack_hours": "All attacks, hours",
    "disk_gb": "Models, GB",
}


class Costs:
    def __init__(
        self, preset: str, seeds: int, runs: list[Rehearsed], data_bytes: int, devices: list[str]
    ) -> None:
        self.preset, self.data_bytes, self.devices = preset, data_bytes, devices
        self.rows = pd.DataFrame([run.row(seeds) for run in runs])

    @property
    def summary(self) -> str:
        rows = self.rows
        on_gpu = rows["gpu_mb"] > 0
        trainings = {"on a GPU": rows[on_gpu], "on the CPU": rows[~on_gpu]}
        hours = [
            f"{_duration(own['train_hours'].sum())} {where}"
            for where, own in trainings.items()
            if len(own)
        ]
        disk = rows["disk_gb"].sum() + self.data_bytes / GIGABYTE
        text = (
            f"By estimate, the {rows['fits'].sum()} fits of the preset {self.preset} train for "
            f"{' and '.join(hours)}. Their attacks take {_duration(rows['attack_hours'].sum())}. "
            f"The longest fit takes {_duration(rows['longest_fit_hours'].fillna(0).max())}, "
            f"and the preset needs {_figure(disk)} GB of disk."
        )
        if (rows["uses_gpu"] & ~on_gpu).any():
            text += " Methods that can use a GPU had none, so this is not their time on one."
        return text

    def write(self, folder: Path) -> None:
        write_frame(self.rows, folder / "results.csv")
        measured = self._table(
            "Measured in the rehearsal, which has two epochs.", MEASURED, "status"
        )
        estimated = self._table(
            f"Estimated, for all settings and seeds of {self.preset}.", ESTIMATED
        )
        page = render("report/templates/costs.html", costs=self, tables=[estimated, measured])
        (folder / "index.html").write_text(page, encoding="utf-8")

    def _table(self, caption: str, figures: dict[str, str], *more: str) -> TextTable:
        names = ["experiment", "method", *more]
        cells = self.rows[names].join(self.rows[list(figures)].map(_figure))
        titles = [*map(str.capitalize, names), *figures.values()]
        return TextTable(caption, titles, cells.to_numpy().tolist(), labels=len(names))


def _figure(value: float) -> str:
    if math.isnan(value):
        return BLANK
    if 0 < value < 0.01:
        return "< 0.01"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _duration(hours: float) -> str:
    if hours >= 1:
        return f"{_figure(hours)} hours"
    return f"{_figure(60 * hours)} minutes" if 60 * hours >= 1 else "under a minute"

"""The cost of a preset, estimated from a few steps of each of its methods."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.report.rendering import render
from attrveil.report.text_table import write_frame
from attrveil.report.wording import COMMON

HOUR, GIGABYTE = 3600, 10**9

Usage = dict[str, Any]  # what a job took


def estimate(
    training: Usage, attack: Usage, share_of_rows: float, size: int, epochs: list[int], seeds: int
) -> dict[str, float]:
    """For one method, whose model has `size` bytes. Each of its settings has its `epochs`."""
    fits = seeds * len(epochs)
    # A method that has no epochs, such as trees or a solver, gets no estimate.
    epoch = (training["epoch_seconds"] or math.nan) / share_of_rows
    return {
        "train_seconds": training["seconds"],
        "attack_seconds": attack["seconds"],
        "memory_mb": max(training["memory_mb"], attack["memory_mb"]),
        "gpu_mb": training["gpu_mb"],
        "fits": fits,
        "epoch_seconds": epoch,
        "longest_fit_hours": epoch * max(epochs) / HOUR,
        "train_hours": epoch * sum(epochs) * seeds / HOUR,
        "attack_hours": attack["seconds"] / share_of_rows * fits / HOUR,
        "disk_gb": size * fits / GIGABYTE,
    }


def summarise(preset: str, rows: pd.DataFrame, data_bytes: int) -> str:
    on_gpu = rows["gpu_mb"] > 0
    return COMMON.text(
        "costs",
        preset,
        fits=rows["fits"].sum(),
        hours_by_gpu=rows["train_hours"].groupby(on_gpu).sum()[::-1].items(),
        attack_hours=rows["attack_hours"].sum(),
        longest=rows["longest_fit_hours"].fillna(0).max(),
        disk=rows["disk_gb"].sum() + data_bytes / GIGABYTE,
        lacked_gpu=(rows["uses_gpu"] & ~on_gpu).any(),
    )


def write_costs(preset: str, rows: pd.DataFrame, record: dict[str, Any], folder: Path) -> None:
    write_frame(rows, folder / "results.csv")
    page = render("report/templates/costs.html", preset=preset, rows=rows, record=record)
    (folder / "index.html").write_text(page, "utf-8")

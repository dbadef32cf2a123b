"""Images from the dataset and the decoder. They may show people, and so stay off the page."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.report.style import TWO_COLUMNS, canvas

LEVELS = ["Original", "From z", "From z_res", "From z_tar"]


def draw_pictures(experiment: FocalExperiment, prefix: Path) -> list[str]:
    """Draw those that the analysis collected, and return the names of their files."""
    path = experiment.full_analysis.get("pictures")
    pictures = load_file(path) if path else {}
    sheets = {}
    if "reconstructions" in pictures:
        sheets["reconstructions"] = pictures["reconstructions"], LEVELS, "Test images"
    if len(pictures.get("hubs", ())):
        hubs, sizes = pictures["hubs"], pictures["hub_sizes"]
        sheets["hub-faces"] = hubs[None, :, 0], [""], "The classes that most others are taken for"
        names = [f"Hub of {size}" for size in sizes]
        sheets["remapping"] = hubs, names, "Each hub, then test images that are taken for it"
    for name, (grid, labels, title) in sheets.items():
        _sheet(grid, labels, title, Path(f"{prefix}-{name}"))
    return [f"{prefix.name}-{name}.png" for name in sheets]


def _sheet(grid: np.ndarray, labels: list[str], title: str, stem: Path) -> None:
    rows, columns, _, height, width = grid.shape
    with canvas(stem, TWO_COLUMNS, 0.4 + 6 * rows / columns) as figure:
        ax = figure.subplots()
        ax.imshow(grid.transpose(0, 3, 1, 4, 2).reshape(rows * height, columns * width, 3))
        ax.set_yticks((np.arange(rows) + 0.5) * height, labels)
        ax.set(xticks=[], title=title)
        ax.grid(False)

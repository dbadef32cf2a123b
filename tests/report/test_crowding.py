"""No method's mark hides another's, and none is drawn away from its result."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from attrveil.report.crowding import STACKED
from attrveil.report.style import canvas


def drawn(folder, methods):
    with canvas(folder / "figure", 4, 4) as figure:
        ax = figure.subplots()
        ax.set(xlim=(0, 1), ylim=(0, 1))
        for index, places in enumerate(methods):
            ax.plot(*np.transpose(places), "o", c=f"C{index}", label=str(index), gid=STACKED)
    return ax, [line for line in ax.lines if line.get_marker()]


@pytest.mark.parametrize("spread", [0, 0.005, 0.02])
def test_every_crowded_mark_shows_at_its_true_place(tmp_path, spread):
    methods = 0.5 + np.random.default_rng(0).uniform(-spread, spread, size=(6, 1, 2))
    ax, marks = drawn(tmp_path, methods)
    assert np.array([mark.get_xydata() for mark in marks]).tolist() == methods.tolist()
    image = np.array(Image.open(tmp_path / "figure.png").convert("RGB"))
    panel = image[: -int(ax.bbox.y0)]  # the legend is below it
    for mark in marks:
        colour = np.round(255 * np.array(to_rgb(mark.get_color())))
        assert (panel == colour).all(axis=2).sum() > 10


def test_marks_with_room_keep_their_size_and_the_legend_its_shapes(tmp_path):
    ax, marks = drawn(tmp_path, [[[0.1, 0.1], [0.1, 0.101]], [[0.5, 0.5], [0.9, 0.9]]])
    assert [mark.get_markersize() for mark in marks] == [ax.lines[0].get_markersize()] * 4
    assert [line.get_marker() for line in ax.figure.legends[0].get_lines()] == ["o", "o"]

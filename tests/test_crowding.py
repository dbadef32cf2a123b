"""No method's mark hides another's, and a moved mark still leads to its true place."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from attrveil.report.crowding import GAP, MOVABLE
from attrveil.report.style import canvas


def drawn(folder, methods):
    with canvas(folder / "figure", 4, 4) as figure:
        ax = figure.subplots()
        ax.set(xlim=(0, 1), ylim=(0, 1))
        for index, places in enumerate(methods):
            ax.plot(*np.transpose(places), "o-", c=f"C{index}", label=str(index), gid=MOVABLE)
    marks = [line.get_xydata() for line in ax.lines if line.get_marker()]
    return ax, marks, [line for lines in ax.collections for line in lines.get_segments()]


@pytest.mark.parametrize("centre", [0.5, 0.99])
def test_crowded_marks_are_set_apart_inside_the_panel_and_tied_to_their_places(tmp_path, centre):
    methods = centre + np.random.default_rng(0).uniform(-0.01, 0.01, size=(8, 2, 2))
    ax, marks, hairlines = drawn(tmp_path, methods)
    points = [ax.transData.transform(own) * 72 / ax.figure.dpi for own in marks]
    assert min(cdist(*pair).min() for pair in combinations(points, 2)) >= GAP
    assert np.max(marks) <= 1
    ties = np.stack([methods, marks], axis=2).reshape(-1, 2, 2)
    moved = ties[~np.isclose(ties[:, 0], ties[:, 1]).all(axis=1)]
    assert np.array(hairlines) == pytest.approx(moved)


def test_marks_with_room_stay_and_the_legend_keeps_their_shapes(tmp_path):
    methods = [[[0.1, 0.1], [0.1, 0.101]], [[0.5, 0.5], [0.9, 0.9]]]
    ax, marks, hairlines = drawn(tmp_path, methods)
    assert np.array(marks) == pytest.approx(np.array(methods))
    assert not hairlines
    assert [line.get_marker() for line in ax.figure.legends[0].get_lines()] == ["o", "o"]


def test_a_lone_mark_keeps_its_place(tmp_path):
    _, [lone, swept], _ = drawn(tmp_path, [[[0.5, 0.5], [0.9, 0.9]], [[0.5, 0.5]]])
    assert lone == pytest.approx(np.array([[0.5, 0.5]]))
    assert swept[0] != pytest.approx([0.5, 0.5])

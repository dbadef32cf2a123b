"""Moving marks aside, so that no method's mark hides another's."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

MOVABLE = "movable"  # the `gid` of a line whose marks may be moved
GAP = 6.5  # points between the centres of two marks
LEAST_MOVE = 9  # points, so that the hairline shows

# Places to try, nearest first: none, then a sunflower's spiral.
_TURNS = np.arange(400)
_MOVES = np.append(0, (LEAST_MOVE + np.sqrt(_TURNS) * 2) * np.exp(1j * (1 + 2.4 * _TURNS)))


def set_apart(ax: Axes) -> None:
    """Call it once the layout is fixed. A moved mark is tied to its true place by a hairline."""
    point = ax.figure.dpi / 72
    lines = [line for line in ax.lines if line.get_gid() == MOVABLE]
    taken: list[tuple[object, complex]] = []
    # A lone mark has no line to show its true place, so it has the first right to it.
    for line in sorted(lines, key=lambda line: np.size(line.get_xdata())):
        look, true = (line.get_color(), line.get_marker()), np.asarray(line.get_xydata())
        places = ax.transData.transform(true) @ [1, 1j]
        rivals = np.array([place for other, place in taken if other != look])
        shown = np.array([_free_place(ax, place, rivals, point) for place in places])
        taken += [(look, place) for place in shown]
        moved = ax.transData.inverted().transform(np.column_stack([shown.real, shown.imag]))
        hairlines = np.stack([true, moved], axis=1)[shown != places]
        ax.add_collection(LineCollection(list(hairlines), colors="black", lw=0.3), autolim=False)
        [marks] = ax.plot(*moved.T, scalex=False, scaley=False)
        marks.update_from(line)
        marks.set(ls="", zorder=3)
        line.set_marker("")


def _free_place(ax: Axes, place: complex, rivals: np.ndarray, point: float) -> complex:
    """Places are complex numbers of pixels. With no room anywhere, the mark stays."""
    tries = place + point * _MOVES
    is_clear = (abs(tries[:, None] - rivals) >= GAP * point).all(axis=1)
    is_inside = [ax.bbox.padded(-GAP * point / 2).contains(z.real, z.imag) for z in tries[1:]]
    return tries[np.argmax(is_clear & [True, *is_inside])]

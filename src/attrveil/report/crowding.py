"""Sizing marks so that no method's mark hides another's, while each stays at its true place.

Places are complex numbers, in points.
"""

import numpy as np
from matplotlib.axes import Axes

STACKED = "stacked"  # the `gid` of a line whose marks may be enlarged
RIM, LEAST_SHOWN = 1.6, 0.4  # a mark shows a rim of so many points, around this share of itself
AROUND = np.exp(2j * np.pi * np.arange(24) / 24)


def stack_marks(ax: Axes) -> None:
    """Draw a covered mark larger, behind those that cover it. The layout must be fixed."""
    lines = [line for line in ax.lines if line.get_gid() == STACKED]
    above: list[tuple[object, complex, float]] = []  # each mark's look, centre and radius
    # Lone marks go on top, so that fewer marks grow.
    for depth, line in enumerate(sorted(lines, key=lambda line: np.size(line.get_xdata()))):
        colour, shape = look = line.get_color(), line.get_marker()
        rivals = [(centre, radius) for other, centre, radius in above if other != look]
        for place in np.asarray(line.get_xydata()):
            centre = complex(*ax.transData.transform(place)) * 72 / ax.figure.dpi
            radius = line.get_markersize() / 2
            while _share_shown(centre + (radius - RIM) * AROUND, rivals) < LEAST_SHOWN:
                radius += 0.25
            above.append((look, centre, radius))
            [mark] = ax.plot(*place, color=colour, marker=shape, scalex=False, scaley=False)
            mark.set(ms=2 * radius, mec="white", mew=0.4, zorder=2.5 + 1 / (1 + depth))
        line.set_marker("")


def _share_shown(places: np.ndarray, discs: list[tuple[complex, float]]) -> float:
    is_covered = np.zeros(len(places), bool)
    for centre, radius in discs:
        is_covered |= abs(places - centre) < radius
    return 1 - is_covered.mean()

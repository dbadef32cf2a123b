"""A table as LaTeX that needs only `booktabs`. A wide or long one is split to fit a page."""

import math
import re
from collections.abc import Iterator, Sequence

from attrveil.report.rendering import render_text

ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
    **{"±": r"$\pm$", "–": "--", "−": "$-$", "“": "``", "”": "''", "*": "{*}"},
    **{"λ": r"$\lambda$", "τ": r"$\tau$", "Δ": r"$\Delta$"},
}
# In characters of \scriptsize, for the text of LaTeX's `article`, which is 12 cm wide.
LINE, GAP, WIDEST_NAME, WIDEST_FIGURE = 92, 2, 28, 24
PAGE_LINES = 44


def latex_table(
    name: str, caption: str, titles: list[str], rows: list[list[str]], labels: int
) -> str:
    """The first `labels` columns name a row, and are repeated in each part."""
    widths = [
        _width(
            title, [row[index] for row in rows], WIDEST_NAME if index < labels else WIDEST_FIGURE
        )
        for index, title in enumerate(titles)
    ]
    if labels == len(titles):  # prose, whose last column takes what is left
        widths[:-1] = (min(width, WIDEST_NAME * 2 // (labels - 1)) for width in widths[:-1])
        widths[-1] = LINE - sum(widths[:-1]) - GAP * labels
    heights = [max(map(lambda c, w: math.ceil(_length(c) / w), row, widths)) for row in rows]
    room = LINE - sum(widths[:labels]) - GAP * labels
    parts = [
        {
            "columns": [(i < labels, (widths[i] + GAP) / LINE) for i in columns],
            "lines": [
                [escaped(row[i]) for i in columns] for row in (titles, *(rows[n] for n in page))
            ],
        }
        for figures in _runs([width + GAP for width in widths[labels:]], room)
        for columns in [[*range(labels), *(labels + index for index in figures)]]
        for page in _runs(heights, PAGE_LINES)
    ]
    caption = escaped(
        re.sub(r"^Table \d", r"The original's \g<0>", caption)
    )  # LaTeX numbers it too
    return render_text("report/templates/table.tex", name=name, caption=caption, parts=parts)


def escaped(text: str) -> str:
    return text.translate(str.maketrans(ESCAPES))


def _width(title: str, cells: list[str], most: int) -> int:
    """A title wraps, and so does a remark in round brackets."""
    words = [_length(word) + 1 for word in title.split()]
    return max([1, *words, *(min(_length(cell.partition(" (")[0]), most) for cell in cells)])


def _length(text: str) -> int:
    """Capitals are wider than other characters, and spaces and points narrower."""
    return math.ceil(sum(1.6 if c.isupper() else 0.7 if c in " .," else 1.05 for c in text))


def _runs(sizes: Sequence[int], room: int) -> Iterator[list[int]]:
    """The indices in order, in as few runs as fit the room."""
    run: list[int] = []
    for index, size in enumerate(sizes):
        if run and size + sum(sizes[one] for one in run) > room:
            yield run
            run = []
        run.append(index)
    yield run

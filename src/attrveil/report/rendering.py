"""Filling a template. Whatever a user wrote is escaped."""

import base64
import io
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from PIL import Image

PACKAGE = Path(__file__).parents[1]
WEBP_LIMIT = 16_383  # pixels on a side
# The style of a cell that holds a verdict, or a count of verdicts.
TONES = {
    "held": r"(\d+ )?held",
    "miss": r"no|.* beaten|(\d+ )?did not hold(, \d+ inconclusive)?",
    "mixed": r"\d+ held, \d+ did not hold.*",
}


def render(template: str, **content: Any) -> Markup:
    """`template` is a path within the package."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(embedded_figure=_embedded_figure, tone=_tone)
    return Markup(templates.get_template(template).render(**content))


def _embedded_figure(folder: Path, name: str) -> str:
    """A figure as a data address, so that the page needs no other file."""
    content = io.BytesIO()
    with Image.open(folder / "figures" / f"{name}.png") as image:
        image.thumbnail((WEBP_LIMIT, WEBP_LIMIT))
        image.save(content, "WEBP", lossless=True)  # a third of the PNG's size
    return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"


def _tone(cell: str) -> str:
    return next((tone for tone, pattern in TONES.items() if re.fullmatch(pattern, cell)), "")

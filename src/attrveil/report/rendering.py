"""Filling a template, which is named by its path within the package."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from attrveil.core.formatting import ceiling, number
from attrveil.report.names import listed, method_name, methods, plain_name

WEBP_LIMIT = 16_383  # pixels on a side


def render(template: str, **content: Any) -> Markup:
    """For HTML. Whatever a user wrote is escaped."""
    return Markup(environment(escape=True).get_template(template).render(**content))


def render_text(template: str, **content: Any) -> str:
    return environment().get_template(template).render(**content)


@cache
def environment(escape: bool = False, trim: bool = True) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        autoescape=escape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=trim,
        lstrip_blocks=trim,
    )
    filters = (ceiling, number, listed, method_name, methods, plain_name)
    templates.filters |= {one.__name__: one for one in filters} | {"percent": _percent}
    templates.globals["embedded_figure"] = _embedded_figure
    return templates


def _percent(share: float, digits: int = 1) -> str:
    return f"{share:z.{digits}%}"


def _embedded_figure(folder: Path, name: str) -> tuple[str, int]:
    """A figure as a data address, so that the page needs no other file; and its width."""
    from PIL import Image  # the small environment, which makes an audit's page, lacks it

    content = io.BytesIO()
    with Image.open(folder / "figures" / f"{name}.png") as image:
        image.thumbnail((WEBP_LIMIT, WEBP_LIMIT))
        image.save(content, "WEBP", lossless=True)  # a third of the PNG's size
    return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}", image.width

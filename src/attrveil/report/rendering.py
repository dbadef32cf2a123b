"""Filling a template. Whatever a user wrote is escaped."""

from pathlib import Path
from typing import Any

import jinja2


def render(template: str, **content: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(**content)

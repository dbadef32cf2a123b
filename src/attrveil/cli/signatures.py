"""Giving a command the flags of its object of options."""

import atexit
import gc
import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Option

from attrveil.cli.console import plain_errors
from attrveil.core.late import spare_lightgbm_its_wrappers
from attrveil.files.options import FileOptions

FILE = Option("--options", metavar="FILE", help="A YAML file of these options. Flags overrule it.")


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees a flag for each field of the command's `options`. The command gets the object."""
    parameters = dict(inspect.signature(command).parameters)
    kind = parameters.pop("options").annotation

    @wraps(command)
    def run(**given: Any) -> None:
        # The libraries make a million lasting objects. Collecting among them, as they are imported
        # and again at exit, would take a fifth of a short command's time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        spare_lightgbm_its_wrappers()
        with plain_errors():
            own = {name: given.pop(name) for name in parameters}
            typed = {name: value for name, value in given.items() if value != []}
            command(**own, options=kind.of(**typed))

    names = sorted(kind.model_fields, key=lambda name: name in FileOptions.model_fields)
    flags = {name: _flag(name, kind.model_fields[name]) for name in names}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in (flags | {"options": Annotated[Path | None, FILE]}).items()
    ]
    run.__signature__ = inspect.Signature([*parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = {}  # or Typer would prefer the command's own type for `options`
    return run


def _flag(name: str, field: FieldInfo) -> Any:
    """A field that is annotated with a word for its value may be repeated."""
    flag = "--" + name.replace("_", "-")
    kind: Any = field.annotation
    if word := next((item for item in field.metadata if isinstance(item, str)), None):
        return Annotated[list[str] | None, Option(flag, metavar=word, help=field.description)]
    if kind == bool | None:
        flag += f"/--no-{name}"
    return Annotated[kind | None, Option(flag, help=field.description)]

"""What a Python caller passes, as the source and the options that the commands work with."""

import inspect
import math
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from attrveil.core.progress import is_watched, showing_progress
from attrveil.errors import InputError
from attrveil.files.arrays import DIMENSION
from attrveil.files.frames import as_frame, from_dicts, is_frame
from attrveil.files.memory import InMemory
from attrveil.files.source import Source
from attrveil.notices import unaligned
from attrveil.options import ApplyOptions, Options, ProtectOptions

Place = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])
Own = TypeVar("Own", bound=Options)

ARGUMENTS = {*ProtectOptions.model_fields, *ApplyOptions.model_fields, "force"}
# These may come as values and not as names. Their columns are then called so.
UNNAMED = {
    "labels": "the label",
    "sensitive": "the attribute",
    "target": "the target",
    "id": "the id",
}


def taking(kind: type[Options]) -> Callable[[Function], Function]:
    """Show a command's options, for `help` and notebooks, in place of a function's `**options`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        defaults = {name: field.default for name, field in kind.model_fields.items()}
        defaults["options"] = None
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
            if name not in signature.parameters or name == "options"
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        return function

    return decorate


@contextmanager
def python_call(arguments: Collection[str] = ARGUMENTS, is_long: bool = True) -> Iterator[None]:
    """Show any progress, and give complaints in Python's names and without people's values."""
    try:
        with showing_progress() if is_long and is_watched() else nullcontext():
            yield
    except InputError as error:
        raise InputError(error.place + error.message(arguments)) from None


@cache
def own_scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder that lasts as long as this process, so that an interrupted call can resume."""
    return tempfile.TemporaryDirectory(prefix="attrveil-")


def source_of(
    rows: Any, name: str, kind: type[Own], given: dict[str, Any], for_encoder: bool = True
) -> tuple[Source, Own]:
    """`name` is that of the argument which held the rows.

    For an encoder, an array's columns get the names that they have in an .npy, and values that
    equal their namesake among the rows stand for it. In an audit, the attribute's stay apart.
    """
    if isinstance(rows, str | os.PathLike):
        if values := [key for key in UNNAMED if not _are_names(given.get(key), math.inf)]:
            raise InputError(f"{name} is a file, so {values[0]} must be a name, and not values")
        options = kind.of(**given)
        return Source(Path(rows), options), options

    records = from_dicts(rows, name)
    frame = as_frame(records, name)
    has_names = is_frame(records) or getattr(getattr(rows, "dtype", None), "names", None)
    if for_encoder and not has_names:
        frame.columns = [f"{DIMENSION}{number + 1}" for number in range(frame.shape[1])]
    source = InMemory(Path("the table"), frame=frame, is_array=not has_names)
    for key in (key for key in UNNAMED if not _are_names(given.get(key), len(frame))):
        passed, apart = given[key], key == "sensitive" and not for_encoder
        given[key] = [
            source.add_labels(c, title or UNNAMED[key], UNNAMED[key], apart)
            for title, c in _columns(passed)
        ]
        source.notices += unaligned(**{name: rows, key: passed})
    if isinstance(given.get("labels"), list):  # they are beside the rows now
        del given["labels"]
    source.options = options = kind.of(**given)
    return source, options


def _columns(values: Any) -> list[tuple[str, Any]]:
    if is_frame(values) and not hasattr(values, "index"):
        values = values.to_pandas()
    if is_frame(values) or isinstance(values, Mapping):
        return [(str(name), column) for name, column in values.items()]
    name = getattr(values, "name", None)
    return [("" if name is None else str(name), values)]


def _are_names(given: Any, rows: float) -> bool:
    """A list of labels has one for each row, and repeats itself."""
    if not isinstance(given, list | tuple):
        return given is None or isinstance(given, str | int | os.PathLike)
    are_words = all(isinstance(name, str | int) for name in given)
    return are_words and len(set(given)) == len(given) < rows

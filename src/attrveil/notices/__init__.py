"""All that attrveil says of a user's data. Logic makes and reads notices, and never sentences.

The TOML files here have the words. Each entry is headed `[gravity.kind]`, and has a template as
its `text`. If an `option` mends the matter, its `remedy` is said to those who have that option.
An entry headed `[phrase.name]` is for other templates to include.

A template gets the notice's figures, its `columns`, and the first of them as `column`. It names an
option by `option(name)`, which gives a flag or an argument. If `discreet`, it quotes no cell.
"""

import json
import shlex
import tomllib
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from attrveil.core.formatting import FILTERS
from attrveil.core.storage import Part
from attrveil.errors import InputError


class Gravity(StrEnum):
    ERROR = "error"  # the work stops
    LEAK = "leak"  # the release is stopped, unless the user allows it
    DOUBT = "doubt"  # every figure may be void
    FINDING = "finding"  # a part of the verdict
    CAVEAT = "caveat"  # a limit on what the figures cover
    UNGRADED = "ungraded"  # a caveat or a doubt that an earlier format stored as a sentence
    ADVICE = "advice"
    NOTE = "note"  # what was assumed, skipped or counted


CAVEATS = Gravity.DOUBT, Gravity.CAVEAT, Gravity.UNGRADED


@dataclass(frozen=True)
class Notice(Part):
    kind: str
    gravity: str
    columns: tuple[str, ...] = ()  # that it is about
    figures: dict[str, Any] = field(default_factory=dict)
    option: str | None = None  # that mends it
    inherited: bool = False  # it was saved with a protection, and is being repeated

    def __post_init__(self) -> None:
        # As plain JSON values, a notice equals its stored copy.
        plain = json.loads(json.dumps(self.figures, default=_plain))
        object.__setattr__(self, "figures", plain)
        object.__setattr__(self, "columns", tuple(self.columns))

    def worded(self, arguments: Collection[str] | None = None) -> str:
        """For the command line and the page; or for a Python function with these `arguments`."""
        in_python, parts = arguments is not None, [self.kind]
        if self.option and (arguments is None or self.option in arguments):
            parts.append(f"{self.kind}.remedy")
        context = self.figures | {
            "columns": self.columns,
            "column": self.columns[0] if self.columns else None,
            "option": _argument if in_python else _flag,
            "flag": _flag,
            "discreet": in_python,  # Python's errors often end up in logs, and so quote no cell
        }
        texts = [_templates().get_template(part).render(context).strip() for part in parts]
        return ("From protect: " if self.inherited else "") + " ".join(filter(None, texts))


def notice(kind: str, /, *columns: str, **figures: Any) -> Notice:
    entry = catalogue()[kind]
    return Notice(kind, entry["gravity"], columns, figures, entry.get("option"))


class RefusalError(InputError):
    """An error whose words are those of a notice."""

    def __init__(self, kind: str, /, *columns: str, **figures: Any) -> None:
        super().__init__(kind)
        self.notice = notice(kind, *columns, **figures)

    def message(self, arguments: Collection[str] | None) -> str:
        return self.notice.worded(arguments)


class TooFewRowsError(RefusalError):
    """The data is sound, but too small for what was asked."""


class LeakError(RefusalError):
    """The release would give the attribute away."""

    def __init__(self, found: list[Notice]) -> None:
        super().__init__("would_leak")
        self.found = found

    def message(self, arguments: Collection[str] | None) -> str:
        return " ".join(one.worded(arguments) for one in (*self.found, self.notice))


def among(notices: Iterable[Notice], *gravities: Gravity) -> list[Notice]:
    return [one for one in notices if one.gravity in gravities]


def worded(notices: Iterable[Notice], arguments: Collection[str] | None = None) -> list[str]:
    return list(dict.fromkeys(one.worded(arguments) for one in notices))


def warn_of(sentences: Iterable[str]) -> None:
    """For a public function to call, so that the warnings point at its caller."""
    for sentence in sentences:
        warnings.warn(sentence, UserWarning, stacklevel=3)


def unaligned(**inputs: Any) -> list[Notice]:
    """A notice if two pandas objects have different indexes, as after sorting one of them."""
    first, second = (getattr(one, "index", None) for one in inputs.values())
    differ = hasattr(first, "equals") and hasattr(second, "equals") and not first.equals(second)  # type: ignore[union-attr]
    return [notice("indexes_differ", names=list(inputs))] if differ else []


@cache
def catalogue() -> dict[str, dict[str, str]]:
    return {
        kind: entry | {"gravity": gravity}
        for path in Path(__file__).parent.glob("*.toml")
        for gravity, entries in tomllib.loads(path.read_text("utf-8")).items()
        for kind, entry in entries.items()
    }


@cache
def _templates() -> jinja2.Environment:
    def source(name: str) -> str:
        kind, _, part = name.partition(".")
        return " ".join(catalogue()[kind][part or "text"].split())

    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(source), undefined=jinja2.StrictUndefined
    )
    templates.filters.update(FILTERS)
    return templates


def _plain(value: Any) -> Any:
    """NumPy's numbers become Python's. A path or an error becomes its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _flag(name: str, value: str | None = None) -> str:
    """An option that can be pasted into a shell."""
    flag = "--" + name.replace("_", "-")
    if value is None:
        return flag
    return f"{flag} '{value}'" if shlex.quote(value) == value else f"{flag} {shlex.quote(value)}"


def _argument(name: str, value: str | None = None) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"

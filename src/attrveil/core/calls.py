"""Calls of code by its name, which can travel to another process as JSON."""

import pkgutil
from typing import Any, TypedDict

from attrveil.errors import InputError


class Call(TypedDict):
    code: str  # "module:name"
    arguments: dict[str, Any]


def make(call: Call) -> Any:
    return pkgutil.resolve_name(call["code"])(**call["arguments"])


def imported(name: str, what: str) -> Any:
    """What a user has named as `module:name`."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the {what} '{name}': {error}") from error

"""Finding a method by its name in config."""

import importlib
import pkgutil
from pathlib import Path

from attrveil.errors import InputError, unknown
from attrveil.methods.shared.base import Method


def method_names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1])])
    return [module.name.replace("_", "-") for module in modules if not module.ispkg]


def find_method(name: str) -> type[Method]:
    """`name` is one of ours, or `module:Class`."""
    if ":" in name:
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot import the method '{name}': {error}") from error
        if not (isinstance(found, type) and issubclass(found, Method)):
            raise InputError(f"'{name}' is not a subclass of attrveil's Method")
        return found
    if name not in method_names():
        raise unknown("method", name, method_names())
    module = importlib.import_module(f"attrveil.methods.{name.replace('-', '_')}")
    [method] = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Method)
        and value.__module__ == module.__name__
    ]
    return method

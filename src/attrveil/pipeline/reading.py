"""Finding config files, and laying one over another."""

from pathlib import Path
from typing import Any

from attrveil.errors import unknown


def names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("[!.]*.yaml"))


def find_yaml(folder: Path, name: object, what: str) -> Path:
    if name not in names_in(folder):
        raise unknown(what, name, names_in(folder))
    return folder / f"{name}.yaml"


def merged(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in override.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result

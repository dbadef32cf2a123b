"""Frozen objects saved as JSON, safetensors and plain text. Nothing is pickled."""

import dataclasses
import pkgutil
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from attrveil.core.disk import atomically, read_json, write_json
from attrveil.core.migrations import migrated_part
from attrveil.core.stored_names import STORED_NAMES
from attrveil.errors import InputError

FORMAT_VERSION = 3
MANIFEST = "encoder.json"
TENSORS = "tensors.safetensors"

_OUR_NAMES = {place: name for name, place in STORED_NAMES.items()}
_IMPORTED: dict[str, type["Part"]] = {}  # every subclass of Part so far, by "module:Class"


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """A dataclass that can be stored. It holds arrays, scalars, tuples, dicts and other parts.

    A file cannot name code to run. Loading builds only the classes in `STORED_NAMES`, and those of
    a user's own method if its module has already been imported.
    """

    def __init_subclass__(cls) -> None:
        _IMPORTED[f"{cls.__module__}:{cls.__name__}"] = cls


def _stored_name(part: Part) -> str:
    place = f"{type(part).__module__}:{type(part).__name__}"
    if place.startswith("attrveil.") and place not in _OUR_NAMES:
        raise TypeError(f"{place} needs a line in attrveil/core/stored_names.py")
    return _OUR_NAMES.get(place, place)


def _class_called(name: str, folder: Path) -> type[Part]:
    if name in STORED_NAMES:
        return pkgutil.resolve_name(STORED_NAMES[name])
    if name not in _IMPORTED:
        raise InputError(f"{folder} needs the class {name}; import its module first")
    return _IMPORTED[name]


def save_part(part: Part, folder: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    texts: dict[str, str] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, Part):
            fields = {one.name: getattr(value, one.name) for one in dataclasses.fields(value)}
            return {"part": _stored_name(value)} | describe(fields)
        if isinstance(value, dict):
            return {"fields": {key: describe(item) for key, item in value.items()}}
        if isinstance(value, tuple | list):
            return [describe(item) for item in value]
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = np.array(value, order="C")
            return {"array": name}
        if isinstance(value, str) and "\n" in value:
            name = f"text-{len(texts)}.txt"
            texts[name] = value
            return {"text": name}
        return value.item() if isinstance(value, np.generic) else value

    manifest = describe(part)
    with atomically(folder) as scratch:
        write_json(scratch / MANIFEST, manifest, FORMAT_VERSION)
        (scratch / TENSORS).write_bytes(save(arrays))
        for name, text in texts.items():
            (scratch / name).write_text(text, "utf-8")


def load_part(folder: Path) -> Any:
    manifest = read_json(folder / MANIFEST, FORMAT_VERSION)

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(build(item) for item in node)
        if not isinstance(node, dict):
            return node
        if "array" in node:
            return arrays[node["array"]]
        if "text" in node:
            return (folder / Path(node["text"]).name).read_text("utf-8")
        fields = {key: build(item) for key, item in node["fields"].items()}
        return _class_called(node["part"], folder)(**fields) if "part" in node else fields

    try:
        arrays = load_file(folder / TENSORS)
        return build(migrated_part(manifest))
    except (OSError, UnicodeError, SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is damaged: {error!r}") from error

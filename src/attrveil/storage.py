"""Frozen objects saved as JSON, safetensors and plain text. Nothing is pickled."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from attrveil.errors import InputError
from attrveil.files import atomically, read_json, write_json

FORMAT_VERSION = 1
MANIFEST = "encoder.json"
TENSORS = "tensors.safetensors"

_PARTS: dict[str, type["Part"]] = {}


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """A dataclass of arrays, scalars, tuples, dicts and other parts.

    Loading builds only classes that are already imported, so a file cannot name code to run.
    Class and field names are thereby part of the stored format.
    """

    def __init_subclass__(cls) -> None:
        _PARTS[_kind(cls)] = cls


def _kind(cls: type) -> str:
    ours = cls.__module__.startswith("attrveil.")
    return cls.__name__ if ours else f"{cls.__module__}:{cls.__name__}"


def save_part(part: Part, folder: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    texts: dict[str, str] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, Part):
            fields = {f.name: describe(getattr(value, f.name)) for f in dataclasses.fields(value)}
            return {"part": _kind(type(value)), "fields": fields}
        if isinstance(value, dict):
            return {"fields": {key: describe(item) for key, item in value.items()}}
        if isinstance(value, tuple | list):
            return [describe(item) for item in value]
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = np.array(value, order="C")
            return {"array": name}
        if isinstance(value, str) and "\n" in value:
            texts[name := f"text-{len(texts)}.txt"] = value
            return {"text": name}
        return value.item() if isinstance(value, np.generic) else value

    with atomically(folder) as scratch:
        write_json(scratch / MANIFEST, describe(part), FORMAT_VERSION)
        (scratch / TENSORS).write_bytes(save(arrays))
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8")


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
            return (folder / Path(node["text"]).name).read_text(encoding="utf-8")
        fields = {key: build(item) for key, item in node["fields"].items()}
        if "part" not in node:
            return fields
        if node["part"] not in _PARTS:
            raise InputError(f"{folder} needs the class {node['part']}; import its module first")
        return _PARTS[node["part"]](**fields)

    try:
        arrays = load_file(folder / TENSORS)
        return build(manifest)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is damaged: {error!r}") from error

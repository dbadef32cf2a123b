"""A call of one step, and the key that names its outputs."""

import hashlib
import importlib
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

from attrveil.errors import InputError
from attrveil.pipeline.fingerprint import fingerprint


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Job:
    step: str  # a module of `steps`
    # Everything that the result depends on. Upstream results enter by their keyed paths.
    settings: dict[str, Any]
    modules: list[str] = field(default_factory=list)  # code that the step imports by name

    @property
    def module(self) -> str:
        return f"attrveil.pipeline.steps.{self.step}"

    @cached_property
    def key(self) -> str:
        return digest([self.settings, fingerprint([self.module, *self.modules])])

    def message(self, **arguments: Any) -> str:
        """What `load` takes. `arguments` reach the step too, but must not change its result."""
        text = json.dumps({"job": asdict(self), "key": self.key, "arguments": arguments})
        # Linux allows a command's argument 128 KiB, which a large study's list of runs exceeds.
        return text if len(text) < 20_000 else b64encode(zlib.compress(text.encode())).decode()


def load(message: str) -> Callable[[], None]:
    """Check the key, import the step, and return it ready to run."""
    content = json.loads(message if message[0] == "{" else zlib.decompress(b64decode(message)))
    job = Job(**content["job"])
    if job.key != content["key"]:
        raise InputError("the code changed while this job was waiting. Run Snakemake again.")
    return partial(importlib.import_module(job.module).run, **job.settings, **content["arguments"])

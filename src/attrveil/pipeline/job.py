"""A call of one step, and the key that names its outputs."""

import hashlib
import json
import pkgutil
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from attrveil.core.late import spare_lightgbm_its_wrappers
from attrveil.errors import InputError
from attrveil.pipeline.code.modules import is_ours
from attrveil.pipeline.code.reach import reached_code
from attrveil.pipeline.history import History, Ingredients
from attrveil.pipeline.usage import recorded

LONGEST_PLAIN_MESSAGE = 20_000  # Linux allows an argument 128 KiB, which a list of runs can exceed


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Job:
    step: str  # a module of `steps`
    # All that the result depends on, apart from code. Inputs enter by their keyed paths.
    settings: dict[str, Any]
    code: list[str] = field(default_factory=list)  # each `module:name` that the step finds by name
    # What the job is to a user, whatever its key. The log compares it with the last of this title.
    title: str | None = None
    parts: list["Job"] = field(default_factory=list)  # if it makes the outputs of several jobs

    @property
    def function(self) -> str:
        return f"attrveil.pipeline.steps.{self.step}:run"

    @property
    def ingredients(self) -> Ingredients:
        return Ingredients(settings=self.settings, code=reached_code(self.function, *self.code))

    @cached_property
    def key(self) -> str:
        return digest(self.ingredients)

    @property
    def history(self) -> History:
        return History(f"{self.step}-{digest(self.title)}")

    def message(self, **arguments: Any) -> str:
        """The job as text for `load`. `arguments` reach the step, but must change no result."""
        text = json.dumps({"job": asdict(self), "key": self.key, "arguments": arguments})
        if len(text) < LONGEST_PLAIN_MESSAGE:
            return text
        return b64encode(zlib.compress(text.encode())).decode()


def load(message: str) -> Callable[[], None]:
    """Import the step's code, check the key, and return the step ready to run."""
    is_plain = message.startswith("{")
    content = json.loads(message if is_plain else zlib.decompress(b64decode(message)))
    job = Job(**content["job"] | {"parts": [Job(**part) for part in content["job"]["parts"]]})
    step = pkgutil.resolve_name(job.function)
    for name in job.code:  # this also registers the stored parts of a user's own method
        pkgutil.resolve_name(name)
    if all(map(is_ours, job.code)):
        spare_lightgbm_its_wrappers()
    if job.key != content["key"]:
        raise InputError("the code changed while this job was waiting. Run Snakemake again.")

    def run() -> None:
        arguments = job.settings | content["arguments"]
        if not job.title:
            return step(**arguments)
        for part in job.parts or [job]:
            part.history.begin(part.ingredients)
        seeds = (
            sorted({seed for one in arguments["runs"] for seed in one["seeds"]})
            if job.parts
            else []
        )
        with recorded(
            job.step, job.title, arguments.get("name") or Path(arguments["out"]).stem, seeds
        ):
            return step(**arguments)

    return run

"""What a job's key was made of the last time, so that the log can say why the job runs again."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from attrveil.core.disk import read_json, write_json
from attrveil.errors import InputError
from attrveil.pipeline import layout
from attrveil.pipeline.code.modules import LOOSE

log = logging.getLogger(__name__)

LONGEST_VALUE = 100  # characters; of a longer setting, only the name is given


class Ingredients(TypedDict):
    settings: dict[str, Any]
    code: dict[str, str]  # the digest of each definition, by `module:name`


@dataclass(frozen=True)
class History:
    name: str

    @property
    def path(self) -> Path:
        return layout.HISTORY / f"{self.name}.json"

    def changes(self, now: Ingredients) -> list[str]:
        """How the key differs from that of the last run. Empty if there was none."""
        last = self._read().get("last")
        return _changes(last, now) if last else []

    def begin(self, now: Ingredients) -> None:
        """Log why the job runs, and remember its key."""
        record = self._read()
        if changes := self.changes(now):
            log.info("Running again, because of a change in:\n  %s", "\n  ".join(changes))
        elif record:
            log.info(
                "Nothing in the key has changed. The job was forced, or its output was missing."
            )
            # The other blocks of seeds, and a retry, should name the cause too.
            if record["changes"]:
                log.info("The key last changed with:\n  %s", "\n  ".join(record["changes"]))
            return
        else:
            log.info("No earlier run of this job is on record here.")
        write_json(self.path, {"last": now, "changes": changes}, layout.FORMAT_VERSION)

    def _read(self) -> dict[str, Any]:
        try:
            return read_json(self.path, layout.FORMAT_VERSION)
        except InputError:  # no result depends on the record
            return {}


def _changes(before: Ingredients, now: Ingredients) -> list[str]:
    settings = json.loads(json.dumps(now["settings"]))  # as the record holds them
    old, new = before["code"], now["code"]
    # An input's new key is only the trace of a change further up, so it is named last.
    inputs = [key for key, value in settings.items() if _is_input(value)]
    ignored = dict.fromkeys(inputs)
    changes = [
        *_changed_settings(before["settings"] | ignored, settings | ignored),
        *(f"the code of {name}" for name in sorted(new) if name in old and old[name] != new[name]),
        *(f"the code of {name}, which is newly used" for name in sorted(new.keys() - old)),
        *(f"the code of {name}, which is no longer used" for name in sorted(old.keys() - new)),
        *(f"its input `{key}`" for key in inputs if settings[key] != before["settings"].get(key)),
    ]
    return [change.replace(f":{LOOSE}", "") for change in changes]


def _is_input(value: object) -> bool:
    return isinstance(value, str) and value.startswith(f"{layout.RESULTS}/")


def _changed_settings(
    before: dict[str, Any], now: dict[str, Any], prefix: str = ""
) -> Iterator[str]:
    for key in now | before:
        old, new = before.get(key), now.get(key)
        if old == new:
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changed_settings(
                old, new, prefix if key == "arguments" else f"{prefix}{key}."
            )
        elif max(len(str(old)), len(str(new))) > LONGEST_VALUE:
            yield f"{prefix}{key}"
        else:
            yield f"{prefix}{key}, from {old} to {new}"

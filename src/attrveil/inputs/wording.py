"""Names and options, as messages quote them."""

import shlex
from collections.abc import Iterable


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def option(flag: str, value: str) -> str:
    """An option that can be pasted into a shell."""
    quoted = shlex.quote(value)
    return f"{flag} {quoted}" if quoted != value else f"{flag} '{value}'"

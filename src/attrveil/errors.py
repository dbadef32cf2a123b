"""Errors that users are meant to read."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LEAST_LIKENESS = 0.65  # of a name that is suggested. Three letters with two swapped just reach it.


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause.

    A message that quotes the data comes with a `discreet` one that does not. Python callers get
    that, since their errors often end up in logs.
    """

    def __init__(self, message: str, discreet: str | None = None) -> None:
        super().__init__(message)
        self.discreet = discreet or message


class TooFewRowsError(InputError):
    """The data is sound, but too small for what was asked."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefix any complaint about input with where it was found."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}", f"{place}: {error.discreet}") from None


@contextmanager
def worded_for_python(arguments: Collection[str] = ()) -> Iterator[None]:
    """Give any complaint about input without people's values, and `without_options`."""
    try:
        yield
    except InputError as error:
        raise InputError(without_options(error.discreet, arguments)) from None


def without_options(text: str, arguments: Collection[str] = ()) -> str:
    """Name the caller's `arguments` in place of options. A sentence on any other option goes."""

    def as_argument(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"{name}=" if name in arguments else option[0]

    text = re.sub(r"(?<![\w-])--([a-z][a-z-]*)(?: (?=['\"]))?", as_argument, text)
    sentences = re.split(r"(?<=\.) (?=[A-Z]|--|\w+=)", text)
    return " ".join(one for one in sentences if not re.search(r"(^|\s)--[a-z]", one))


def unknown(what: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with any near one that is."""
    names = sorted(known)
    if not names:
        return InputError(f"unknown {what} '{given}': none is accepted here")
    folded = {name.lower(): name for name in names}
    near = get_close_matches(str(given).lower(), folded, n=1, cutoff=LEAST_LIKENESS)
    hint = f"; did you mean '{folded[near[0]]}'?" if near else "."
    return InputError(f"unknown {what} '{given}'{hint} Valid: {', '.join(names)}")

"""Errors that users are meant to read."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LEAST_LIKENESS = 0.65  # of a name that is suggested. Three letters with two swapped just reach it.


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause.

    One that names an option, or quotes the data, is a `notices.RefusalError`.
    """

    place = ""

    def message(self, arguments: Collection[str] | None) -> str:
        """For the command line, or for a Python function with these `arguments`."""
        return super().__str__()

    def __str__(self) -> str:
        return self.place + self.message(None)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefix any complaint about input with where it was found."""
    try:
        yield
    except InputError as error:
        error.place = f"{place}: {error.place}"
        raise


def unknown(what: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with any near one that is."""
    names = sorted(known)
    if not names:
        return InputError(f"unknown {what} '{given}': none is accepted here")
    folded = {name.lower(): name for name in names}
    near = get_close_matches(str(given).lower(), folded, n=1, cutoff=LEAST_LIKENESS)
    hint = f"; did you mean '{folded[near[0]]}'?" if near else "."
    return InputError(f"unknown {what} '{given}'{hint} Valid: {', '.join(names)}")

"""What the commands print, and their exit codes."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from attrveil.errors import InputError

if TYPE_CHECKING:
    from attrveil.protection.folders import Conclusion

BAD_INPUT, NOT_MET = 2, 3


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show progress, and end bad input with its message alone."""
    logger, handler = logging.getLogger("attrveil"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            # scikit-learn takes many small classes for a mistaken regression.
            warnings.filterwarnings("ignore", "The number of unique classes")
            yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(BAD_INPUT) from error
    except ModuleNotFoundError as error:
        typer.echo(
            f"Error: this needs the module '{error.name}', which is not installed. The environment "
            "of envs/apply.txt can only apply a protection that has no network. For anything "
            "else, install attrveil with its dependencies.",
            err=True,
        )
        raise typer.Exit(BAD_INPUT) from error
    finally:
        logger.removeHandler(handler)


def print_notes(notes: list[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def conclude(conclusion: "Conclusion", out: Path) -> None:
    print_notes(conclusion.notes)
    last = f"The report is {conclusion.page}" if conclusion.page else f"{out} is unchanged."
    verdict = conclusion.verdict
    typer.echo("\n" + "\n\n".join([*verdict.paragraphs, *verdict.advice, last]))
    if verdict.met is False:
        raise typer.Exit(NOT_MET)

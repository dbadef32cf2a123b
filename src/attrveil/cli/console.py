"""What the commands print, and their exit codes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from attrveil.core.progress import showing_progress
from attrveil.errors import InputError
from attrveil.notices import Gravity, LeakError, Notice, worded
from attrveil.protection.stored.folder import PAGE

if TYPE_CHECKING:
    from attrveil.findings.report import Report

BAD_INPUT, NOT_MET = 2, 3


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show progress, and end bad input with its message alone."""
    try:
        with showing_progress(), warnings.catch_warnings():
            # scikit-learn takes many small classes for a mistaken regression.
            warnings.filterwarnings("ignore", "The number of unique classes")
            yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(NOT_MET if isinstance(error, LeakError) else BAD_INPUT) from error
    except ModuleNotFoundError as error:
        typer.echo(
            f"Error: this needs the module '{error.name}', which is not installed. The environment "
            "of envs/apply.txt serves only tables, with channel, match or fare. For anything "
            "else, install attrveil with its dependencies.",
            err=True,
        )
        raise typer.Exit(BAD_INPUT) from error


def print_notices(notices: list[Notice]) -> None:
    for sentence in worded(notices):
        typer.echo(f"Note: {sentence}", err=True)


def conclude(report: "Report", out: Path, written: bool = True) -> None:
    print_notices(report.notices(Gravity.NOTE))
    last = f"The report is {out / PAGE}" if written else f"{out} is unchanged."
    typer.echo("\n" + "\n\n".join([*report.figures["verdict"], last]))
    if report.figures["met"] is False:
        raise typer.Exit(NOT_MET)

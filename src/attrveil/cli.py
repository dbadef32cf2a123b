"""The `attrveil` command."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from attrveil.errors import InputError
from attrveil.pipeline.scaffold import write_study

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"attrveil {version('attrveil')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Hide a sensitive attribute in a representation, attack it, and certify what can be proved."""


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where the study goes.")]) -> None:
    """Write the workflow, its config, the Slurm profile and dvc.yaml to FOLDER."""
    try:
        write_study(folder)
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from error
    typer.echo(f"The study is in {folder}. Run `snakemake --cores 8` or `dvc repro` there.")

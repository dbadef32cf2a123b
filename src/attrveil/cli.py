"""The `attrveil` command. Its work is imported late, so that help and mistakes are quick."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
import yaml
from typer import Argument, Option

from attrveil import options
from attrveil.errors import InputError
from attrveil.pipeline.scaffold import write_study

if TYPE_CHECKING:
    from attrveil.inputs.source import Source

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"attrveil {version('attrveil')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Hide a sensitive attribute in a representation, attack it, and certify what can be proved.

    Exit codes: 0 done; 2 bad input; 3 --max-advantage not met, or met only by a useless release.
    """


@app.command()
def init(folder: Annotated[Path, Argument(help="Where the study goes.")]) -> None:
    """Write the workflow, its config, the Slurm profile and dvc.yaml to FOLDER."""
    with _plain_errors():
        write_study(folder)
    typer.echo(f"The study is in {folder}. Run `snakemake --cores 8` or `dvc repro` there.")


@app.command()
def audit(
    data: options.Data,
    out: options.Folder,
    sensitive: options.Sensitive = [],
    target: Annotated[
        str | None,
        Option(metavar="COL", help="Adds the floor of guessing from the predicted target."),
    ] = None,
    max_advantage: Annotated[
        float | None,
        Option(min=0, max=1, help="Exit with 3 unless the leak is shown to be within this."),
    ] = None,
    encoder: Annotated[
        Path | None,
        Option(
            exists=True, help="Attack and certify this folder of protect's, on DATA's new rows."
        ),
    ] = None,
    id: options.Id = None,
    drop: options.Drop = [],
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    embedding: options.Embedding = options.DEFAULT_MODEL,
    image_size: options.ImageSize = options.DEFAULT_SIZE,
    header: options.Header = None,
    decimal: options.Decimal = None,
    seed: options.Seed = 0,
) -> None:
    """Find out how well the sensitive column can be guessed from the others."""
    with _plain_errors():
        if not sensitive and (not encoder or pool or leave_out):
            raise InputError("name the column to guess with --sensitive")
        from attrveil.inputs.roles import roles_of
        from attrveil.protection.auditing import audit_data, audit_encoder

        roles = roles_of(sensitive, target, id, drop, [], pool, leave_out)
        model = None if encoder else (embedding, image_size)
        with _source(data, labels, header, decimal, model) as source:
            if encoder:
                result = audit_encoder(source, encoder, roles, max_advantage, seed, out)
            else:
                result = audit_data(source, roles, max_advantage, seed, out)
    _conclude(result, out)


@app.command()
def protect(
    data: options.Data,
    out: options.Folder,
    sensitive: options.Sensitive,
    target: Annotated[
        str, Option(metavar="COL", help="The column that the score predicts, or a cut of one.")
    ],
    max_advantage: Annotated[
        float | None, Option(help="The certified budget.  [default: 0.05 for channel and fare]")
    ] = None,
    method: Annotated[str, Option(help="One of attrveil's methods.")] = "channel",
    codes: Annotated[
        int | None, Option(help="Levels of the score.  [default: twice the target's classes]")
    ] = None,
    setting: Annotated[
        list[str], Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
    ] = [],
    keep: Annotated[
        list[str],
        Option(metavar="COL", help="A column that apply may write too. Its leak is measured."),
    ] = [],
    id: options.Id = None,
    key: options.Key = None,
    drop: options.Drop = [],
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    embedding: options.Embedding = options.DEFAULT_MODEL,
    image_size: options.ImageSize = options.DEFAULT_SIZE,
    header: options.Header = None,
    decimal: options.Decimal = None,
    seed: options.Seed = 0,
    force: Annotated[
        bool, Option("--force", help="Replace an encoder that is already in the folder.")
    ] = False,
) -> None:
    """The release is a score for one target, not a cleaned table.

    This fits an encoder whose output predicts the target and reveals little of the sensitive
    column, and audits the data before and after. `attrveil apply` then releases new rows.
    """
    with _plain_errors():
        from attrveil.inputs.roles import roles_of
        from attrveil.protection import protecting
        from attrveil.protection.request import Request

        request = Request(method, max_advantage, codes, dict(map(_setting, setting)))
        roles = roles_of(sensitive, target, id, drop, keep, pool, leave_out)
        with _source(data, labels, header, decimal, (embedding, image_size)) as source:
            result = protecting.protect(source, roles, request, seed, out, key, force)
    _conclude(result, out)


@app.command()
def apply(
    folder: Annotated[Path, Argument(exists=True, help="What protect wrote.")],
    data: options.Data,
    out: Annotated[
        Path, Option(help="The file to write: .csv, .tsv, either with .gz, .parquet or .xlsx.")
    ],
    keep: Annotated[
        list[str],
        Option(metavar="COL", help="Also write this column, which protect must have been told of."),
    ] = [],
    id: options.Id = None,
    key: options.Key = None,
    labels: options.LabelTable = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    seed: Annotated[
        int | None,
        Option(min=0, help="Repeatable noise, for tests. By default it is unpredictable."),
    ] = None,
) -> None:
    """Release DATA's rows, in order. They need neither the target nor the sensitive column."""
    with _plain_errors():
        from attrveil.protection import applying

        with _source(data, labels, header, decimal, None) as source:
            notes = applying.apply(folder, source, out, keep, id, key, seed)
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(f"The release is {out}")


@contextmanager
def _source(
    data: Path,
    labels: Path | None,
    header: bool | None,
    decimal: str | None,
    model: tuple[str, int] | None,
) -> Iterator["Source"]:
    from attrveil.inputs.source import Source
    from attrveil.networks.pretrained import obtain_model

    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not '{decimal}'")
    source = Source(data, labels, header, decimal)
    with tempfile.TemporaryDirectory() as scratch:
        if data.is_dir() and model:
            if not labels:
                raise InputError(
                    f"the folder {data} needs a table of its images' labels: give --labels"
                )
            source.model = Path(scratch, "model"), model[1]
            source.notes.append(
                f"Images were embedded by {obtain_model(model[0], None, source.model[0])}."
            )
        yield source


def _setting(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    try:
        if equals:
            return name, yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise InputError(f"--set needs KEY=VALUE, not '{given}'")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Show progress, and end bad input with its message alone."""
    logger, handler = logging.getLogger("attrveil"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from error
    finally:
        logger.removeHandler(handler)


def _conclude(result: dict[str, Any], out: Path) -> None:
    for note in result["notes"]:
        typer.echo(f"Note: {note}", err=True)
    last = f"The report is {result['page']}" if result["page"] else f"{out} is unchanged."
    typer.echo("\n" + "\n\n".join([*result["verdict"], last]))
    if result["met"] is False:
        raise typer.Exit(3)

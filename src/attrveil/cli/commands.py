"""The commands. Each checks its options and only then imports its work, which takes seconds."""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from attrveil.cli import options
from attrveil.cli.console import conclude, plain_errors, print_notes
from attrveil.errors import InputError
from attrveil.pipeline.scaffold import write_study
from attrveil.protection.paths import OutFolder, refuse_unsafe_table
from attrveil.protection.request import Request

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
    with plain_errors():
        write_study(folder)
    typer.echo(f"The study is in {folder}. Run `snakemake --cores 8` or `dvc repro` there.")


@app.command()
def audit(
    data: options.Data,
    out: options.Folder,
    sensitive: options.Sensitive = [],
    target: Annotated[
        list[str],
        Option(metavar="COL", help="Adds the floor of guessing from the predicted target."),
    ] = [],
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
    id: options.Id = [],
    drop: options.Drop = [],
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    embedding: options.Embedding = options.DEFAULT_MODEL,
    image_size: options.ImageSize = options.DEFAULT_SIZE,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
) -> None:
    """Find out how well the sensitive column can be guessed from the others."""
    with plain_errors():
        if not sensitive and (not encoder or pool or leave_out):
            raise InputError("name the column to guess with --sensitive")
        folder = OutFolder(out, "Audit into another folder, or its own report is lost.")
        predicted, person = options.only_one(target, "--target"), options.only_one(id, "--id")
        from attrveil.inputs.roles import roles_of

        roles = roles_of(sensitive, predicted, person, drop, [], pool, leave_out)
        from attrveil.inputs.source import Source
        from attrveil.protection.audit import audit_data, audit_encoder

        source = Source(data, labels, header, decimal, encoding)
        if encoder:
            conclusion = audit_encoder(source, encoder, roles, max_advantage, seed, folder)
        else:
            with _image_model(source, embedding, image_size):
                conclusion = audit_data(source, roles, max_advantage, seed, folder)
    conclude(conclusion, out)


@app.command()
def protect(
    data: options.Data,
    out: options.Folder,
    sensitive: options.Sensitive,
    target: Annotated[
        list[str], Option(metavar="COL", help="The column to predict, or a cut of one.")
    ] = [],
    given: Annotated[
        list[str],
        Option(
            metavar="COL",
            help="A column that the attacker already knows, or a cut of one. It is released, and "
            "the rest adds nothing to it. Repeat it for several.",
        ),
    ] = [],
    max_advantage: Annotated[
        float | None, Option(help="The certified budget.  [default: 0.05 for channel and fare]")
    ] = None,
    method: Annotated[
        str | None,
        Option(help="One of attrveil's methods.  [default: channel with --target, else match]"),
    ] = None,
    codes: Annotated[
        int | None, Option(help="Levels of the score.  [default: twice the target's classes]")
    ] = None,
    setting: Annotated[
        list[str], Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
    ] = [],
    release: Annotated[
        str | None,
        Option(metavar="NAME", help="For a VAE: sample or mean.  [default: sample]"),
    ] = None,
    learn_from: Annotated[
        list[str],
        Option(metavar="COL", help="Use this column though it is a date or a counter."),
    ] = [],
    keep: Annotated[
        list[str],
        Option(metavar="COL", help="A column that apply may write too. Its leak is measured."),
    ] = [],
    id: options.Id = [],
    key: options.Key = None,
    drop: options.Drop = [],
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    embedding: options.Embedding = options.DEFAULT_MODEL,
    image_size: options.ImageSize = options.DEFAULT_SIZE,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    force: Annotated[
        bool, Option("--force", help="Replace an encoder that is already in the folder.")
    ] = False,
) -> None:
    """Fit an encoder that hides the sensitive column, and audit the data before and after.

    Without --target, the release is a cleaned table or embedding for any task (match). With one, it
    is a score for that target (channel). `attrveil apply` then releases rows.
    """
    with plain_errors():
        folder = OutFolder(out, None if force else "Use --force to replace it.")
        predicted, person = options.only_one(target, "--target"), options.only_one(id, "--id")
        method = method or ("channel" if target else "match")
        request = Request(method, max_advantage, codes, dict(map(_setting, setting)), release)
        request.refuse_roles(bool(target), bool(given), bool(keep), bool(pool or leave_out))
        from attrveil.inputs.roles import roles_of

        roles = roles_of(
            sensitive, predicted, person, drop, keep, pool, leave_out, given, learn_from
        )
        from attrveil.inputs.source import Source
        from attrveil.protection.protect import protect

        source = Source(data, labels, header, decimal, encoding)
        with _image_model(source, embedding, image_size):
            conclusion = protect(source, roles, request, seed, folder, key)
    conclude(conclusion, out)


@app.command()
def apply(
    folder: Annotated[Path, Argument(exists=True, help="What protect wrote.")],
    data: options.Data,
    out: Annotated[
        Path,
        Option(
            help="The file to write: .csv, .tsv, either with .gz, .parquet or .xlsx; or .npy for "
            "match's embeddings."
        ),
    ],
    keep: Annotated[
        list[str],
        Option(metavar="COL", help="Also write this column, which protect must have been told of."),
    ] = [],
    id: options.Id = [],
    key: options.Key = None,
    labels: options.LabelTable = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    seed: Annotated[
        int | None,
        Option(min=0, help="Repeatable noise, for tests. By default it is unpredictable."),
    ] = None,
    shuffle: Annotated[
        bool, Option("--shuffle", help="For match: write the rows in a random order.")
    ] = False,
) -> None:
    """Release DATA's rows, in order. They need no target, and only match needs the attribute."""
    with plain_errors():
        refuse_unsafe_table(out, inputs=[data, labels])
        person = options.only_one(id, "--id")
        _import_lightgbm_alone()
        from attrveil.inputs.source import Source
        from attrveil.protection.apply import apply

        source = Source(data, labels, header, decimal, encoding)
        notes = apply(folder, source, out, keep, person, key, seed, shuffle)
    print_notes(notes)
    typer.echo(f"The release is {out}")


def _import_lightgbm_alone() -> None:
    """LightGBM imports scikit-learn, if it can, for wrappers that `apply` never uses.

    That would double the time of a small `apply`, so scikit-learn is hidden from it.
    """
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("lightgbm")
        finally:
            del sys.modules["sklearn"]


@contextmanager
def _image_model(source: "Source", model: str, size: int) -> Iterator[None]:
    """If the source is a folder of images, lend it the model that embeds them."""
    from attrveil.data.model_files import obtain_model
    from attrveil.inputs.source import ImageModel

    with tempfile.TemporaryDirectory() as scratch:
        if source.path.is_dir():
            if not source.labels:
                raise InputError(
                    f"the folder {source.path} needs a table of its images' labels: give --labels"
                )
            source.model = ImageModel(Path(scratch, "model"), size)
            origin = obtain_model(model, None, source.model.folder)
            source.notes.append(f"Images were embedded by {origin}.")
        yield


def _setting(given: str) -> tuple[str, Any]:
    import yaml

    name, equals, value = given.partition("=")
    if equals:
        with suppress(yaml.YAMLError):
            return name, yaml.safe_load(value)
    raise InputError(f"--set needs KEY=VALUE, not '{given}'")

"""The commands. Each checks its options and only then imports its work, which takes seconds."""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from attrveil.cli import options
from attrveil.cli.console import conclude, plain_errors, print_notes
from attrveil.core.disk import remove
from attrveil.errors import InputError
from attrveil.pipeline.scaffold import write_study
from attrveil.protection.paths import OutFolder, refuse_unsafe_table
from attrveil.protection.request import Request, usual_method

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
    combined: options.Combined = False,
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    text: options.Text = [],
    embedding: options.Embedding = None,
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
        if max_advantage is not None and not 0 <= max_advantage <= 1:  # Click's range admits nan
            raise InputError("--max-advantage must be from 0 to 1")
        folder = OutFolder(out, "Audit into another folder, or its own report is lost.")
        predicted, person = options.only_one(target, "--target"), options.only_one(id, "--id")
        from attrveil.inputs.roles import roles_of

        roles = roles_of(
            sensitive, predicted, person, drop, [], pool, leave_out, text=text, combined=combined
        )
        from attrveil.inputs.models import lend_model
        from attrveil.inputs.source import Source
        from attrveil.protection.audit import audit_data, audit_encoder
        from attrveil.protection.folders import write_folder
        from attrveil.protection.saved import SavedProtection

        source = Source(data, labels, header, decimal, encoding)
        with _working_folders(out) as (model, store):
            if encoder:
                protection = SavedProtection.load(encoder)
                source.model = protection.model_in(encoder, store)
                findings = audit_encoder(source, protection, roles, max_advantage, seed)
            else:
                lend_model(source, text, embedding, image_size, model, store)
                findings = audit_data(source, roles, max_advantage, seed)
            write_folder(findings.report(), folder)
    conclude(findings, out)


@app.command()
def protect(
    data: options.Data,
    out: options.Folder,
    sensitive: options.Sensitive,
    target: Annotated[
        list[str],
        Option(metavar="COL", help="The column to predict: classes, a number, or a cut of one."),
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
        int | None, Option(help="Levels of the score.  [default: twice the target's classes, or 8]")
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
    combined: options.Combined = False,
    pool: options.Pool = [],
    leave_out: options.LeaveOut = [],
    labels: options.LabelTable = None,
    text: options.Text = [],
    embedding: options.Embedding = None,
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
        method = method or usual_method(bool(target))
        request = Request(method, max_advantage, codes, dict(map(_setting, setting)), release)
        request.refuse_roles(bool(target), bool(given), bool(keep), bool(pool or leave_out))
        from attrveil.inputs.roles import roles_of

        roles = roles_of(
            sensitive,
            predicted,
            person,
            drop,
            keep,
            pool,
            leave_out,
            given,
            learn_from,
            text,
            combined,
        )
        from attrveil.inputs.models import lend_model
        from attrveil.inputs.source import Source
        from attrveil.protection.protect import protect

        source = Source(data, labels, header, decimal, encoding)
        with _working_folders(out) as (model, store):
            lend_model(source, text, embedding, image_size, model, store)
            findings, written = protect(source, roles, request, seed, folder, key)
    conclude(findings, out, written)


@app.command()
def apply(
    folder: Annotated[Path, Argument(exists=True, help="What protect wrote.")],
    data: options.Data,
    out: Annotated[
        Path,
        Option(
            help="The file to write: .csv, .tsv, either with .gz, .parquet or .xlsx; or .npy for "
            "the embeddings of match or leace."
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
        Option(
            min=0, help="Repeatable noise, for tests only: whoever knows it can undo the noise."
        ),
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
        with _working_folders(out) as (_, store):
            notes = apply(folder, source, out, store, keep, person, key, seed, shuffle)
    print_notes(notes)
    typer.echo(f"The release is {out}")


def _import_lightgbm_alone() -> None:
    """LightGBM imports scikit-learn, if it can, for wrappers that `apply` never uses.

    That would double the time of a small `apply`, so scikit-learn is hidden from it.
    """
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            with suppress(OSError):  # `core/late.py` gives advice, if it turns out to be needed
                importlib.import_module("lightgbm")
        finally:
            del sys.modules["sklearn"]


@contextmanager
def _working_folders(out: Path) -> Iterator[tuple[Path, Path]]:
    """One for a pretrained model. Another for embeddings, which outlasts a run that fails."""
    out = out.resolve()
    store = out.with_name(f".{out.name}.embeddings")
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch, "model"), store
    remove(store)


def _setting(given: str) -> tuple[str, Any]:
    import yaml

    name, equals, value = given.partition("=")
    if equals:
        with suppress(yaml.YAMLError):
            return name, yaml.safe_load(value)
    raise InputError(f"--set needs KEY=VALUE, not '{given}'")

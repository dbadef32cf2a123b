"""The commands. Each checks its options and only then imports its work, which takes seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from attrveil.cli.console import conclude, plain_errors, print_notices
from attrveil.cli.signatures import with_options
from attrveil.core.disk import remove
from attrveil.errors import InputError
from attrveil.files.endings import ending_of
from attrveil.notices import notice
from attrveil.options import ApplyOptions, AuditOptions, ProtectOptions
from attrveil.pipeline import scaffold
from attrveil.protection.stored.folder import OutFolder
from attrveil.protection.stored.out_file import OutFile

if TYPE_CHECKING:
    from attrveil.files.source import Source

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)

FORMATS = (
    "CSV or other delimited text, .xlsx, Parquet, JSON Lines, .npy, .npz, or a folder of images."
)
Data = Annotated[Path, Argument(exists=True, help=FORMATS)]
Folder = Annotated[Path, Option(help="The folder to write.")]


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

    Exit codes: 0 done; 2 bad input; 3 --max-advantage not met, or met only by a useless release, or
    apply wrote nothing as it would leak.
    """


@app.command()
def init(
    folder: Annotated[Path, Argument(help="Where the study goes.")],
    upgrade: Annotated[
        bool, Option("--upgrade", help="Renew attrveil's own files in an earlier study's folder.")
    ] = False,
) -> None:
    """Write a study's Snakefile, its config, the Slurm profile and dvc.yaml to FOLDER."""
    with plain_errors():
        if upgrade:
            typer.echo("\n".join(scaffold.upgrade_study(folder)))
        else:
            scaffold.write_study(folder)
    typer.echo(
        f"The study is in {folder.resolve()}. Run `snakemake --cores 8` or `dvc repro` there."
    )


@app.command()
@with_options
def audit(
    data: Data,
    out: Folder,
    options: AuditOptions,
    encoder: Annotated[
        Path | None, Option(exists=True, help="Attack and certify this protection on DATA's rows.")
    ] = None,
) -> None:
    """Find out how well the sensitive column can be guessed from the others.

    An option that takes a column may be repeated, apart from --target and --id.
    """
    folder = OutFolder(out, force=False, for_audit=True)
    from attrveil.auditing.audit import audit
    from attrveil.files.source import Source
    from attrveil.protection.reaudit import reaudit
    from attrveil.protection.stored.saved import SavedProtection

    source = Source(data, options)
    with _working_on(source, out) as store:
        if encoder:
            protection = SavedProtection.load(encoder)
            report = reaudit(protection, protection.embedder(encoder, store), source, options)
        else:
            report = audit(source, options, store)
        with folder.replacing() as scratch:
            report.save(scratch)
    conclude(report, out)


@app.command()
@with_options
def protect(
    data: Data,
    out: Folder,
    options: ProtectOptions,
    force: Annotated[bool, Option("--force", help="Replace an encoder in the folder.")] = False,
) -> None:
    """Fit an encoder that hides the sensitive column, and audit the data before and after.

    Without --target, the release is a cleaned table or embedding for any task (match). With one, it
    is a score for that target (channel). `attrveil apply` then releases rows. An option that takes
    a column may be repeated, apart from --target and --id.
    """
    folder = OutFolder(out, force)
    from attrveil.files.source import Source
    from attrveil.protection.protect import protect
    from attrveil.protection.stored.vault import Vault

    source = Source(data, options)
    with _working_on(source, out) as store:
        report, written = protect(source, options, store, folder)
    if written and (secrets := Vault.at(out, options.key).files):
        print_notices([notice("keep_secret", files=list(map(str, secrets)))])
    conclude(report, out, written)


@app.command()
@with_options
def apply(
    folder: Annotated[Path, Argument(exists=True, help="What protect wrote.")],
    data: Data,
    out: Annotated[
        Path,
        Option(help="A .csv or .tsv, perhaps with .gz; .parquet; .xlsx; or .npy for embeddings."),
    ],
    options: ApplyOptions,
    force: Annotated[
        bool, Option("--force", help="Replace a file that is no release by this protection.")
    ] = False,
) -> None:
    """Release DATA's rows. They need no target, and only match needs the attribute.

    If they have the attribute, the release is attacked first, and is not written if it leaks.
    """
    as_array = ending_of(out) == "npy"
    file = OutFile(out, folder, (data, options.labels, options.key), force)
    from attrveil.files.source import Source
    from attrveil.files.writing import write_table
    from attrveil.protection.apply import apply
    from attrveil.protection.stored.saved import SavedProtection
    from attrveil.protection.stored.vault import Vault

    protection, source = SavedProtection.load(folder), Source(data, options)
    vault = Vault.at(folder, options.key)

    with _working_on(source, out) as store:
        embedder = protection.embedder(folder, store)
        changes = write_table(apply(protection, embedder, source, options, vault, as_array), out)
    file.sign()
    print_notices([*changes, *source.notices])
    typer.echo(f"The release is {out}")


@contextmanager
def _working_on(source: "Source", out: Path) -> Iterator[Path]:
    """Yield a folder for finished embeddings, which outlasts a run that fails."""
    store = out.resolve().with_name(f".{out.resolve().name}.embeddings")
    try:
        yield store
    except InputError:
        print_notices(source.notices)  # a wrong guess at how to read the file may be the cause
        raise
    remove(store)

"""`protect`: choosing how to fit, and what then to write."""

from dataclasses import replace
from pathlib import Path

from attrveil.files.source import Source
from attrveil.findings.report import Report
from attrveil.inputs.embeddings import obtain_embedder
from attrveil.options import ProtectOptions
from attrveil.protection.fitting.steps import Fitting
from attrveil.protection.match.fitting import MatchFitting
from attrveil.protection.stored import keys
from attrveil.protection.stored.folder import OutFolder
from attrveil.protection.stored.saved import SavedProtection
from attrveil.protection.stored.vault import Vault

FITTINGS: dict[str, type[Fitting]] = {"match": MatchFitting}  # the methods with steps of their own


def fitting_for(source: Source, options: ProtectOptions, store: Path) -> Fitting:
    """`store` is where finished embeddings wait until the work is done."""
    embedder = obtain_embedder(
        source, options.roles.text, options.embedding, options.image_size, store
    )
    return FITTINGS.get(options.method_name, Fitting)(source, embedder, options)


def protect(
    source: Source, options: ProtectOptions, store: Path, out: OutFolder
) -> tuple[Report, bool]:
    """Write the report, and the protection if it is of use. Also returns whether it wrote any."""
    fitting = fitting_for(source, options, store)
    vault = Vault.at(out.path, options.key)
    check_secrets(fitting, vault)
    report, protection = fitting.run()
    if report.figures["met"] is False and out.had_encoder:  # that stays, with its own report
        return report, False
    if report.is_useful:
        protection = with_secrets(protection, fitting, vault)
    with out.replacing() as scratch:
        report.save(scratch)
        if report.is_useful:
            protection.save(scratch, fitting.embedder)
    if fitting.pools is not None:
        vault.mark()
    return report, True


def check_secrets(fitting: Fitting, vault: Vault) -> None:
    if fitting.needs_key:
        vault.check(needs_ledger=isinstance(fitting, MatchFitting))


def with_secrets(protection: SavedProtection, fitting: Fitting, vault: Vault) -> SavedProtection:
    """Make the key and the ledger that it needs, unless they are there."""
    if fitting.needs_key:
        key = keys.obtain_key(vault.key_file)
        protection = replace(protection, key_digest=keys.key_digest(key))
    if fitting.pools is not None:
        vault.start(protection.key_digest, protection.own_serial, fitting.pools)
    return protection

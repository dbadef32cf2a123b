"""`attrveil.Protection` and `attrveil.load`. Neither needs torch for a protection made of trees."""

import re
import uuid
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from attrveil.api.arguments import ARGUMENTS, Place, own_scratch, python_call, source_of, taking
from attrveil.api.results import Audit, audit_from
from attrveil.core.arrays import as_array
from attrveil.core.disk import remove
from attrveil.errors import InputError
from attrveil.files.arrays import DIMENSION
from attrveil.files.column import Column
from attrveil.files.headers import unique_names
from attrveil.files.table import Table
from attrveil.findings.report import AUDIT, Report
from attrveil.inputs.embeddings import Embedder
from attrveil.inputs.people import pseudonyms_of
from attrveil.notices import Notice, RefusalError, warn_of, worded
from attrveil.options import ApplyOptions
from attrveil.protection.apply import apply
from attrveil.protection.match.matcher import Matcher
from attrveil.protection.match.recall import recalled
from attrveil.protection.stored.folder import OutFolder
from attrveil.protection.stored.saved import SavedProtection
from attrveil.protection.stored.vault import Vault


@dataclass(eq=False)
class Protection:
    """What `attrveil.protect` and `attrveil.load` return. Keep it with `save`, not in a pickle."""

    _saved: SavedProtection
    _report: Report | None
    _embedder: Embedder
    _vault: Vault
    _is_saved: bool = True  # or else its secrets last only as long as this process

    @cached_property
    def audit(self) -> Audit:
        """The attack before and after, the certificate, and the use that is kept."""
        return audit_from(self._own_report())

    @taking(ApplyOptions)
    def apply(self, rows: Any, **options: Any) -> pd.DataFrame:
        """Release the rows, as `attrveil apply` does with these options. Its notes are warnings.

        If the release would leak, a ValueError says what leaks and what mends it.

        Args:
            rows: a DataFrame of pandas or polars, a list of dicts, one dict, an array of
                embeddings, or a file. The result keeps a pandas index, but not with `shuffle` or
                `pseudonyms`.
            id: the column of the ids, if it has another name here; or their values.
            seed: repeatable noise, for tests. Whoever knows it can undo the protection.
        """
        if isinstance(rows, pd.Series) and rows.index.isin(self._saved.expected_columns).any():
            rows = pd.DataFrame([rows.to_dict()], [rows.name])  # one row of a table
        elif getattr(rows, "ndim", 0) == 1 and f"{DIMENSION}2" in self._saved.schema.places:
            rows = as_array(rows, "rows")[None]  # one embedding
        with python_call(is_long=not isinstance(rows, dict)):
            released, notices = None, [replace(one, inherited=True) for one in self._saved.caveats]
            if isinstance(self._saved, Matcher) and isinstance(rows, dict) and not options:
                released = recalled(self._saved, rows, self._vault)
            if released is None:
                released, notices = self._released(rows, options)
        if self._classes:
            released["prediction"] = [self._classes[name] for name in released["prediction"]]
        warn_of(worded(notices, ARGUMENTS))
        return released

    def _released(self, rows: Any, options: dict[str, Any]) -> tuple[pd.DataFrame, list[Notice]]:
        source, checked = source_of(rows, "rows", ApplyOptions, options)
        # An index would undo a shuffle, and often holds the very ids that pseudonyms replace.
        has_index = isinstance(rows, pd.DataFrame | pd.Series)
        has_index &= not (checked.shuffle or checked.pseudonyms)
        if has_index and len(rows) > 1 and not rows.index.equals(pd.RangeIndex(len(rows))):
            levels = map(rows.index.get_level_values, range(rows.index.nlevels))
            source.index = [Column(pd.Series(one, name=one.name or "index")) for one in levels]
        vault = Vault.at(self._vault.folder, checked.key) if checked.key else self._vault
        chunks = list(apply(self._saved, self._embedder, source, checked, vault))
        if self._embedder.text:
            remove(self._embedder.store)
        released = Table.stacked(chunks).to_pandas().reset_index(drop=True)
        if isinstance(rows, pd.DataFrame):  # whose names need not be text
            names = rows.columns.tolist()
            released = released.rename(columns=dict(zip(unique_names(names), names, strict=True)))
        return released.set_axis(rows.index) if has_index else released, source.notices

    def pseudonyms(self, ids: Any) -> list[str]:
        """What `apply` writes in place of each of these ids, if it is asked for pseudonyms."""
        with python_call(is_long=False):
            if not self._saved.roles.id:
                raise RefusalError("pseudonyms_need_id")
            ids = list(ids) if is_list_like(ids) else [ids]
            return pseudonyms_of(
                Column(pd.Series(ids, dtype=object, name="ids")),
                self._vault.key(self._saved.key_digest),
            )

    def save(self, folder: Place, *, key: Place | None = None, force: bool = False) -> None:
        """Write the folder that `attrveil protect` writes.

        Args:
            key: where the secret key goes, if there is one. By default, FOLDER.key beside it. The
                ledger goes beside the key, and is merged into any that is there.
            force: replace an encoder that is already in the folder.
        """
        with python_call(is_long=False):
            out, report = OutFolder(Path(folder), force), self._own_report()
            if out.had_encoder and report.figures.get("met") is False:
                raise InputError("a protection whose certificate is void does not replace another")
            saved, vault = self._saved, Vault.at(out.path, Path(key) if key else None)
            self._vault.copy_to(vault, saved.key_digest, saved.needs_ledger)
            with out.replacing() as scratch:
                report.save(scratch)
                saved.save(scratch, self._embedder)
            vault.mark()
            if not self._is_saved:
                self._vault, self._is_saved = vault, True

    def __repr__(self) -> str:
        roles = self._saved.roles
        hidden, target = [label.name for label in roles.sensitive], roles.target
        return (
            f"Protection(method={self._saved.method!r}, sensitive={hidden}, "
            f"target={target and target.name!r})"
        )

    def _repr_html_(self) -> str | None:
        return self.audit._repr_html_() if self._report else None

    def _own_report(self) -> Report:
        if not self._report:
            raise InputError(
                f"the folder that this protection was loaded from has no whole {AUDIT}"
            )
        return self._report

    @cached_property
    def _classes(self) -> dict[str, int]:
        """The target's classes by their stored names, if they are whole numbers or truth values."""
        names = self._saved.targets
        if set(names) == {"False", "True"}:
            return {name: name == "True" for name in names}
        are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names)
        return {name: int(name) for name in names} if are_whole else {}


def load(folder: Place, key: Place | None = None) -> Protection:
    """Open a folder that `attrveil protect` or `Protection.save` wrote.

    Args:
        key: the file with the secret key, if it is not FOLDER.key beside the folder.
    """
    path = Path(folder)
    with python_call(is_long=False):
        saved = SavedProtection.load(path)
        if key and not saved.key_digest:
            raise RefusalError("not_keyed")
        try:
            report = Report.load(path)
        except (InputError, KeyError, TypeError, UnicodeError):  # releasing rows needs no report
            report = None
        embedder = saved.embedder(path, Path(own_scratch().name, uuid.uuid4().hex))
        vault = Vault.at(path, Path(key) if key else None)
        if key:
            vault.key(saved.key_digest)
    return Protection(saved, report, embedder, vault)

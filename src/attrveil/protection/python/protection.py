"""`attrveil.Protection` and `attrveil.load`. Neither needs torch for a protection made of trees."""

import re
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.core.disk import remove
from attrveil.core.pairing import warn_of
from attrveil.errors import InputError, without_options, worded_for_python
from attrveil.inputs.memory import InMemory
from attrveil.inputs.source import ImageModel
from attrveil.inputs.texts import TextModel
from attrveil.protection import secret
from attrveil.protection.apply import Options, released_chunks
from attrveil.protection.folders import Report, write_folder
from attrveil.protection.paths import AUDIT, OutFolder
from attrveil.protection.python.arguments import (
    Arguments,
    Names,
    Place,
    long_call,
    names_of,
    own_scratch,
)
from attrveil.protection.python.results import Audit, audit_from
from attrveil.protection.saved import SavedProtection

# The options that messages may name, as arguments of `protect` or of a method here.
ARGUMENTS = {
    *("sensitive", "target", "method", "max_advantage", "codes", "release", "combined", "given"),
    *("keep", "id", "key", "text", "drop", "learn_from", "pool", "leave_out", "labels", "header"),
    *("decimal", "encoding", "seed", "shuffle", "force"),
}
QUICK_ROWS = 1000  # so few need no progress bar


@dataclass(eq=False)
class Protection:
    """What `attrveil.protect` and `attrveil.load` return. Keep it with `save`, not in a pickle."""

    _saved: SavedProtection
    _report: Report | None
    _model: ImageModel | TextModel | None
    _key: bytes | None = None
    _key_file: Path | None = None  # a loaded protection reads its key from here when it needs it
    _scratch: tempfile.TemporaryDirectory[str] | None = None  # holds a new protection's model

    @cached_property
    def audit(self) -> Audit:
        """The attack before and after, the certificate, and the use that is kept."""
        return audit_from(*self._own_report(), [], ARGUMENTS)

    def apply(
        self,
        rows: Any,
        *,
        keep: Names = (),
        id: Any = None,
        shuffle: bool = False,
        labels: Any = None,
        header: bool | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Release the rows, as `attrveil apply` does. Its notes are warnings.

        Args:
            rows: a DataFrame of pandas or polars, a list of dicts, one dict, an array of
                embeddings, or a file. The result keeps a pandas index, unless it is shuffled.
            keep: further columns to hand back, which `protect` must have been told of.
            id: the column of the ids, if it has another name here; or their values.
            shuffle: for match, return the rows in a random order.
            seed: repeatable noise, for tests. Whoever knows it can undo the protection.
        """
        saved = self._saved
        if isinstance(rows, pd.Series) and rows.index.isin(saved.expected_columns).any():
            rows = pd.DataFrame([rows.to_dict()], [rows.name])  # one row of a table
        with worded_for_python(ARGUMENTS):
            passed = Arguments.of(rows, "rows", labels, header, decimal, encoding)
            source, person = passed.source, passed.column(id, "id", "the id")
            source.model, is_quick = self._model, False
            if isinstance(source, InMemory):
                # Judging the mark from the rows would let one person's answer depend on another's.
                source.decimal = decimal or saved.schema.decimal
                is_quick = len(source.table) <= QUICK_ROWS
            options = Options.of(saved, names_of(keep), person, self._secret, seed, shuffle, None)
            with nullcontext() if is_quick else long_call(ARGUMENTS):
                chunks = list(released_chunks(saved, source, options))
        if isinstance(self._model, TextModel):
            remove(self._model.store)
        released = pd.concat(chunks, ignore_index=True) if chunks[1:] else chunks[0]
        if self._classes:
            released["prediction"] = [self._classes[name] for name in released["prediction"]]
        released.index = self._index(rows, len(released), shuffle, source.notes)
        warn_of([without_options(note, ARGUMENTS) for note in source.notes])
        return released

    def save(self, folder: Place, *, key: Place | None = None, force: bool = False) -> None:
        """Write the folder that `attrveil protect` writes.

        Args:
            key: where the secret key goes, if there is one. By default, FOLDER.key beside it.
            force: replace an encoder that is already in the folder.
        """
        with worded_for_python(ARGUMENTS):
            out = OutFolder(Path(folder), None if force else "Give force=True to replace it.")
            report = self._own_report()
            if out.had_encoder and report.figures.get("met") is False:
                raise InputError("a protection whose certificate is void does not replace another")
            if self._saved.key_digest:
                secret.store_key(
                    self._secret(), secret.key_path(out.path, Path(key) if key else None)
                )
            write_folder(report, out, self._saved, self._model.folder if self._model else None)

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
            raise InputError(f"the folder that this protection was loaded from has no {AUDIT}")
        return self._report

    def _secret(self) -> bytes:
        if not self._key:
            assert self._key_file
            self._key = self._saved.own_key(self._key_file)
        return self._key

    @cached_property
    def _classes(self) -> dict[str, int]:
        """The target's classes by their stored names, if they are whole numbers or truth values."""
        names = self._saved.targets
        if set(names) == {"False", "True"}:
            return {name: name == "True" for name in names}
        are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names)
        return {name: int(name) for name in names} if are_whole else {}

    def _index(self, rows: Any, count: int, shuffle: bool, notes: list[str]) -> pd.Index:
        if shuffle or not isinstance(rows, pd.DataFrame | pd.Series):
            return pd.RangeIndex(count)
        if self._saved.release.needs_attribute and not isinstance(rows.index, pd.RangeIndex):
            notes.append(
                "The release has the index of the rows, which is outside the guarantee. Do not "
                "share that: write the release with index=False."
            )
        return rows.index


def load(folder: Place, key: Place | None = None) -> Protection:
    """Open a folder that `attrveil protect` or `Protection.save` wrote.

    Args:
        key: the file with the secret key, if it is not FOLDER.key beside the folder.
    """
    path = Path(folder)
    with worded_for_python(ARGUMENTS):
        saved = SavedProtection.load(path)
        report = Report.load(path) if (path / AUDIT).exists() else None
        store = Path(tempfile.mkdtemp(dir=own_scratch().name)) if saved.roles.text else Path()
        saved.refuse_needless(key=bool(key))
        key_file = secret.key_path(path, Path(key) if key else None)
        protection = Protection(saved, report, saved.model_in(path, store), _key_file=key_file)
        if key:
            protection._secret()
    return protection

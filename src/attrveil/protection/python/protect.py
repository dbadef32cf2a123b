"""`attrveil.protect`."""

import inspect
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.disk import remove
from attrveil.core.pairing import warn_of
from attrveil.errors import InputError
from attrveil.inputs.models import lend_model
from attrveil.inputs.roles import roles_of
from attrveil.protection import secret
from attrveil.protection.protect import fit_protection
from attrveil.protection.python.arguments import (
    Arguments,
    Names,
    Place,
    long_call,
    names_of,
    own_scratch,
)
from attrveil.protection.python.protection import Protection
from attrveil.protection.request import Request, usual_method


def protect(
    table: Any,
    sensitive: Any,
    target: Any = None,
    *,
    method: str | None = None,
    max_advantage: float | None = None,
    codes: int | None = None,
    set: Mapping[str, Any] | None = None,
    release: str | None = None,
    combined: bool = False,
    given: Names = (),
    keep: Names = (),
    id: Any = None,
    key: Place | None = None,
    text: Names = (),
    drop: Names = (),
    learn_from: Names = (),
    pool: Names = (),
    leave_out: Names = (),
    labels: Any = None,
    embedding: Place | None = None,
    image_size: int = 224,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> Protection:
    """Fit a protection that hides the sensitive columns, and audit the data before and after.

    The arguments that are not described here are the options of `attrveil protect`. If the release
    would be of next to no use, a ValueError says why.

    Args:
        table: a DataFrame, a list of dicts, an array of embeddings, or a file.
        sensitive: a column, a cut such as "age>35", or a list of these; or else the values.
        target: the column to predict, or its values. Without one, the release serves any task.
        set: the method's settings by name.
        id: the column that says which rows are one person. Each then always gets the same answer.
        key: the file with the secret key, which is made if it is missing. By default there is a new
            key, which `Protection.save` writes.
    """
    store, scratch = Path(own_scratch().name, "protect"), tempfile.TemporaryDirectory()
    with long_call(ARGUMENTS):
        if not isinstance(seed, int | np.integer):
            raise InputError("seed must be a whole number. It decides the split, and no noise.")
        method = method or usual_method(target is not None)
        request = Request(method, max_advantage, codes, dict(set or {}), release)
        passed = Arguments.of(table, "table", labels, header, decimal, encoding)
        roles = roles_of(
            sensitive=passed.columns(sensitive, "sensitive", "the attribute"),
            target=passed.column(target, "target", "the target"),
            id=passed.column(id, "id", "the id"),
            drop=names_of(drop),
            keep=names_of(keep),
            pool=names_of(pool),
            leave_out=names_of(leave_out),
            given=names_of(given),
            learn_from=names_of(learn_from),
            text=names_of(text),
            combined=combined,
        )
        if not roles.sensitive:
            raise InputError("sensitive must name a column to hide")
        rules = bool(pool or leave_out)
        request.refuse_roles(bool(roles.target), bool(roles.given), bool(roles.keep), rules)
        secret_key = None
        if roles.id or request.needs_attribute:
            secret_key = secret.obtain_key(Path(key)) if key else secret.new_key()
        source = passed.source
        lend_model(source, roles.text, embedding, image_size, Path(scratch.name, "model"), store)
        findings, saved = fit_protection(source, roles, request, int(seed))
        if not findings.verdict.useful:
            raise InputError(" ".join(findings.verdict.paragraphs))
    remove(store)
    if secret_key:
        saved = replace(saved, key_digest=secret.key_digest(secret_key))
    protection = Protection(saved, findings.report(), source.model, secret_key, _scratch=scratch)
    warn_of(protection.audit.notes)
    return protection


ARGUMENTS = set(inspect.signature(protect).parameters)

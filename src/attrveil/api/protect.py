"""`attrveil.protect`."""

import uuid
from pathlib import Path
from typing import Any

from attrveil.api.arguments import own_scratch, python_call, source_of, taking
from attrveil.api.protection import Protection
from attrveil.api.results import audit_from
from attrveil.core.disk import remove
from attrveil.errors import InputError
from attrveil.notices import warn_of
from attrveil.options import ProtectOptions
from attrveil.protection.protect import check_secrets, fitting_for, with_secrets
from attrveil.protection.stored.vault import Vault


@taking(ProtectOptions)
def protect(table: Any, sensitive: Any = None, target: Any = None, **options: Any) -> Protection:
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
            key, which `Protection.save` writes. The ledger lies beside the key.
    """
    store, given = Path(own_scratch().name, "protect"), {"sensitive": sensitive, "target": target}
    with python_call():
        source, checked = source_of(table, "table", ProtectOptions, given | options)
        fitting = fitting_for(source, checked, store)
        vault = Vault.at(Path(own_scratch().name, uuid.uuid4().hex), checked.key)
        check_secrets(fitting, vault)
        report, saved = fitting.run()
        if not report.is_useful:
            raise InputError(audit_from(report).verdict)
        saved = with_secrets(saved, fitting, vault)
        vault.mark()
    remove(store)
    protection = Protection(saved, report, fitting.embedder, vault, _is_saved=False)
    warn_of(protection.audit.notes)
    return protection

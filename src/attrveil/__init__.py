"""Hide a sensitive attribute in a representation, attack it, and certify what can be proved."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attrveil.certificates.public import Certificate, certify
    from attrveil.protection.obfuscator import Obfuscator
    from attrveil.protection.python.audit import audit
    from attrveil.protection.python.protect import protect
    from attrveil.protection.python.protection import Protection, load
    from attrveil.protection.python.results import Audit

__all__ = [
    "Audit",
    "Certificate",
    "Obfuscator",
    "Protection",
    "audit",
    "certify",
    "load",
    "protect",
]

# Imported on first use: they take seconds, which every job and command would pay.
_MODULES = {
    "Audit": "protection.python.results",
    "audit": "protection.python.audit",
    "load": "protection.python.protection",
    "protect": "protection.python.protect",
    "Protection": "protection.python.protection",
    "Certificate": "certificates.public",
    "certify": "certificates.public",
    "Obfuscator": "protection.obfuscator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'attrveil' has no attribute '{name}'")
    return getattr(importlib.import_module(f"attrveil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Hide a sensitive attribute in a representation, attack it, and certify what can be proved."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attrveil.api.audit import audit
    from attrveil.api.obfuscator import Obfuscator
    from attrveil.api.protect import protect
    from attrveil.api.protection import Protection, load
    from attrveil.api.results import Audit
    from attrveil.certificates.public import Certificate, certify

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
    "Audit": "api.results",
    "audit": "api.audit",
    "load": "api.protection",
    "protect": "api.protect",
    "Protection": "api.protection",
    "Certificate": "certificates.public",
    "certify": "certificates.public",
    "Obfuscator": "api.obfuscator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'attrveil' has no attribute '{name}'")
    return getattr(importlib.import_module(f"attrveil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Libraries that take seconds to import, and so are imported when a name in them is first used.

Planning a study reads every method's settings, and must not wait for what only its fit needs.
A module that takes `nn` from here needs `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from attrveil.errors import InputError

__all__ = ["Tensor", "lightgbm", "nn", "torch"]


class _Late:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module's globals ask for such names
            raise AttributeError(name)
        try:
            return getattr(import_module(self._module), name)
        except OSError as error:
            raise InputError(
                f"{self._module} cannot be loaded: {error}\nIf it lacks OpenMP, run `brew install "
                "libomp` on macOS, or `apt install libgomp1` on Debian."
            ) from error


if TYPE_CHECKING:
    import lightgbm
    import torch
    from torch import Tensor, nn
else:
    lightgbm, torch, nn = _Late("lightgbm"), _Late("torch"), _Late("torch.nn")
    Tensor = Any  # it is used only in annotations

"""Libraries that take seconds to import, and so are imported when a name in them is first used.

Planning a study reads every method's settings, and must not wait for what only its fit needs.
A module that takes `nn` from here needs `from __future__ import annotations`.
"""

import sys
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from attrveil.errors import InputError

__all__ = ["Tensor", "lightgbm", "nn", "spare_lightgbm_its_wrappers", "torch"]

_hidden: dict[str, list[str]] = {}  # by library: what it must not find while it is imported


def spare_lightgbm_its_wrappers() -> None:
    """LightGBM imports scikit-learn and pandas for wrappers that attrveil never uses.

    That doubles the time of a short job. Only a process that runs no user's code may call this.
    """
    _hidden["lightgbm"] = ["sklearn", "pandas"]


class _Late:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module's globals ask for such names
            raise AttributeError(name)
        return getattr(self._imported, name)

    @cached_property
    def _imported(self) -> Any:
        hidden = [one for one in _hidden.get(self._module, ()) if one not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        try:
            return import_module(self._module)
        except OSError as error:
            raise InputError(
                f"{self._module} cannot be loaded: {error}\nIf it lacks OpenMP, run `brew install "
                "libomp` on macOS, or `apt install libgomp1` on Debian."
            ) from error
        finally:
            for one in hidden:
                del sys.modules[one]


if TYPE_CHECKING:
    import lightgbm
    import torch
    from torch import Tensor, nn
else:
    lightgbm, torch, nn = _Late("lightgbm"), _Late("torch"), _Late("torch.nn")
    Tensor = Any  # it is used only in annotations

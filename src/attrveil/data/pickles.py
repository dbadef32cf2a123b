"""Reading a pickle of plain values and byte arrays, without running anything that it names."""

import io
import pickle
from typing import Any

import numpy as np

from attrveil.errors import InputError

NUMPY = {"_reconstruct", "ndarray", "dtype"}


class _Recorded:
    """Stands in for NumPy's own classes, which a pickle could make read arbitrary memory."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> np.ndarray:
        _, shape, dtype, fortran, content = self.state
        if _plain(dtype.arguments[0]) != "u1":
            raise ValueError("it has an array of something other than bytes")
        return np.frombuffer(content, np.uint8).reshape(shape, order="F" if fortran else "C")


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in NUMPY:
            return _Recorded
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes for Python 2
            return lambda text, _: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def load_plain(content: bytes, name: str) -> dict[str, Any]:
    """The dict in `content`, with Python 2's strings as text."""
    try:
        loaded = _Unpickler(io.BytesIO(content), encoding="bytes").load()
        return {_plain(key): _plain(value) for key, value in loaded.items()}
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"the pickle '{name}' cannot be used: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value.array() if isinstance(value, _Recorded) else value

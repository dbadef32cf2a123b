"""Keyed draws rest on NumPy's streams, which it does not promise to keep."""

import numpy as np
import pytest

from attrveil.core import randomness
from attrveil.errors import InputError


@pytest.mark.parametrize("method", ["random", "integers", "permutation", "laplace", "normal"])
def test_a_numpy_that_draws_otherwise_releases_nobody(method, monkeypatch):
    def changed(self, *arguments, **named):
        return getattr(np.random.Generator, method)(self, *arguments, **named)[::-1]

    assert randomness.keyed_generator(b"\x07").random() == np.random.default_rng(7).random()
    later = type("Later", (np.random.Generator,), {method: changed})
    monkeypatch.setattr(np.random, "default_rng", lambda seed: later(np.random.PCG64(seed)))
    monkeypatch.setattr(randomness, "_stream_digest", randomness._stream_digest.__wrapped__)
    with pytest.raises(InputError, match="draws other numbers"):
        randomness.keyed_generator(b"\x07")

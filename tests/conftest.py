import os

# Before torch and BLAS load: tests run in parallel, and rounding depends on the thread count.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

from attrveil.data import adult

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def raw_adult(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adult")
    adult.obtain(folder, data_dir=None, download=False)
    return folder

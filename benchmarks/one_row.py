"""The time to release one row through a loaded `channel` protection, as a service would.

    make install-apply
    python benchmarks/one_row.py

It protects a made-up table of 28 features, and then times `apply` in the environment without torch.
"""

import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from own_data import write_table

import attrveil

LIGHT = Path(__file__).parents[1] / ".venv-apply/bin/python"
CALLS = 2000


def time_calls(folder: Path) -> None:
    if find_spec("torch"):
        sys.exit("this environment has torch")
    rows = pd.read_csv(folder / "table.csv", nrows=CALLS).to_dict("records")
    protection, milliseconds = attrveil.load(folder / "scorer"), []
    for client, row in enumerate(rows):
        start = time.perf_counter()
        protection.apply(row | {"client": f"C-{client:06}"})
        milliseconds.append(1000 * (time.perf_counter() - start))
    print("first_ms,median_ms,p99_ms")
    figures = milliseconds[0], *np.percentile(milliseconds[1:], [50, 99])
    print(*(f"{figure:.1f}" for figure in figures), sep=",")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_table(Path(scratch, "table.csv"), 30_000)
        table = pd.read_csv(Path(scratch, "table.csv")).rename_axis("client").reset_index()
        attrveil.protect(table, "a", "y", id="client").save(Path(scratch, "scorer"))
        subprocess.run([LIGHT, __file__, scratch], check=True)


if __name__ == "__main__":
    time_calls(Path(sys.argv[1])) if sys.argv[1:] else main()

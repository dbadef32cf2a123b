"""The time of `audit` on 30,000 rows by 30 columns, and how often it calls noise a leak.

python benchmarks/audit.py time
python benchmarks/audit.py noise SEEDS
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from leaks import noise_of_every_kind

ROWS = 30_000
SHARES = {"2 classes": (0.6, 0.4), "5 classes": (0.6, 0.25, 0.1, 0.04, 0.01)}


LEAKS = {"none": [0] * 20, "one column": [0.6] + [0] * 19, "twenty columns": [0.15] * 20}


def wide_table(shares: tuple[float, ...], leaks: list[float]) -> pd.DataFrame:
    """Nine columns of noise of every kind, and twenty numbers that may leak."""
    table, rng = noise_of_every_kind(ROWS, 0, shares), np.random.default_rng(1)
    signs = np.vstack([np.ones(20), -np.ones(20), rng.choice([-1, 1], (len(shares), 20))])
    centres = (signs * leaks)[pd.factorize(table["group"])[0]]
    return table.join(pd.DataFrame(rng.normal(centres).round(3)).add_prefix("x"))


def time_audits() -> None:
    print("classes,leak,seconds,peak_mb")
    one_core = min(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {one_core})
    program = Path(sys.executable).with_name("attrveil")
    command = [program, "audit", "data.csv", "--sensitive", "group", "--out", "audit"]
    for name, shares in SHARES.items():
        for leak, sizes in LEAKS.items():
            with tempfile.TemporaryDirectory() as folder:
                wide_table(shares, sizes).to_csv(Path(folder, "data.csv"), index=False)
                start = time.perf_counter()
                process = subprocess.Popen(command, cwd=folder, stdout=sys.stderr)
                _, status, usage = os.wait4(process.pid, 0)
                if status:
                    sys.exit("the audit failed")
                seconds = time.perf_counter() - start
                print(f"{name},{leak},{seconds:.1f},{usage.ru_maxrss / 1024:.0f}", flush=True)


def count_false_alarms(seeds: int) -> None:
    from typer.testing import CliRunner

    from attrveil.cli import app

    print("classes,seeds,called_a_leak")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        command = f"audit {folder}/data.csv --sensitive group --id client --out {folder}/audit"
        for name, shares in SHARES.items():
            alarms = 0
            for seed in range(seeds):
                table = noise_of_every_kind(2000, 1000 + seed, shares)
                table.to_csv(Path(folder, "data.csv"), index=False)
                result = CliRunner().invoke(app, command, catch_exceptions=False)
                alarms += "can be guessed" in result.output
            print(f"{name},{seeds},{alarms}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["time"]:
        time_audits()
    else:
        count_false_alarms(int(sys.argv[2]))

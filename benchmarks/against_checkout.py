"""Time this checkout beside another, such as an earlier release: `against_checkout.py OTHER`.

Both run in this environment, in turn, so nothing else should use the cores meanwhile.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from own_data import write_table

HERE = Path(__file__).parents[1]
ATTRVEIL = [sys.executable, "-c", "from attrveil.cli import app; app()"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]
COMMANDS = {
    "audit": "audit rows.csv --sensitive a --out audit-{0}",
    "protect, channel": "protect rows.csv --sensitive a --target y --max-advantage 0.2 --out c-{0}",
    "protect, match": "protect rows.csv --sensitive a --out m-{0}",
}
RELEASE = ["experiment", "method", "lambda", "release"]


def timed(command: list[str], checkout: Path, folder: Path) -> tuple[float, float]:
    """The seconds by the clock, and those of the CPU."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with (folder / "log.txt").open("a") as log:
        subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log, check=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def cases(checkout: Path, folder: Path) -> dict[str, tuple[float, float]]:
    folder.mkdir(parents=True)
    timed([*ATTRVEIL, "init", "."], checkout, folder)
    found = {"make run": timed(SNAKEMAKE, checkout, folder)}

    # The guide's first method and its preset. As after an edit, only that method is to be made.
    guide = (checkout / "docs/adding-a-method.md").read_text("utf-8")
    for name, language in (("shrink.py", "python"), ("config/presets/mine.yaml", "yaml")):
        (folder / name).write_text(re.findall(f"```{language}\n(.*?)```", guide, re.S)[0], "utf-8")
    found["plug-in"] = timed([*SNAKEMAKE, "--config", "preset=mine", "seeds=1"], checkout, folder)

    write_table(folder / "rows.csv", 2000)
    for name, words in COMMANDS.items():
        commands = ([*ATTRVEIL, *words.format(turn).split()] for turn in range(3))
        found[name] = sorted(timed(one, checkout, folder) for one in commands)[1]
    return found


def main(other: str, scratch: str) -> None:
    times, advantages = {}, {}
    for side, checkout in (("this", HERE), ("other", Path(other).resolve())):
        found = cases(checkout, Path(scratch, side))
        times[side] = pd.DataFrame(found, index=["seconds", "cpu_seconds"]).T
        print(side, times[side].round(1), sep="\n", flush=True)
        rows = pd.read_csv(Path(scratch, side, "reports/quick/results.csv"))
        measures = ["attack_advantage", "attack_advantage_given_target"]
        advantages[side] = rows.groupby(RELEASE, dropna=False)[measures].mean()
    print("this, as a share of the other", (times["this"] / times["other"]).round(2), sep="\n")
    changes = (advantages["this"] - advantages["other"]).groupby("method").mean()
    print("change in advantage", changes.round(4), changes.mean().round(4), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else temporary)

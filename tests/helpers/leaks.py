"""Made-up tables of noise, with or without one thing that gives `group` away."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from loans import run

WORDS = ["called", "about", "her", "his", "invoice", "late", "again", "will", "pay", "soon", "no"]


def noise_of_every_kind(rows, seed, shares=(0.6, 0.4)):
    """No column has any bearing on the group."""
    rng = np.random.default_rng(seed)
    seconds = rng.integers(0, 86_400 * 900, rows)
    table = {
        "client": [f"{word}.{n}@example.org" for n, word in enumerate(rng.choice(WORDS, rows))],
        "pay": np.where(rng.random(rows) < 0.01, 1e20, rng.lognormal(8, 1, rows).round(2)),
        "weight": rng.normal(75, 12, rows) // (step := rng.choice([1, 5], rows)) * step,
        "postcode": rng.integers(10_000, 10_000 + rows // 8, rows),
        "visit": pd.Timestamp("2021-01-01") + pd.to_timedelta(seconds, "s"),
        "town": rng.choice(["Leeds", "LEEDS", "leeds ", "York", ""], rows),
        "code": [f"K{n}" for n in rng.zipf(1.3, rows)],
        "flag": (rng.random(rows) < 0.02).astype(int),
        "note": [" ".join(words) for words in rng.choice(WORDS, (rows, 5))],
    }
    return pd.DataFrame(table).assign(
        group=rng.choice(list("FMXYZ"[: len(shares)]), rows, p=shares)
    )


def audited(table, options="", code=3, folder=Path()):
    """The command's output, and its audit.json."""
    table.to_csv(folder / "data.csv", index=False)
    command = f"audit {folder}/data.csv --sensitive group --out {folder}/a"
    budget = "" if "--max-advantage" in options else "--max-advantage 0.1"
    output = run(f"{command} {budget} {options}", code)
    return output, json.loads((folder / "a/audit.json").read_bytes())

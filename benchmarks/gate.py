"""How often the gate stops innocent and leaking batches, and how long it takes.

python benchmarks/gate.py innocent 1000
python benchmarks/gate.py planted 20
python benchmarks/gate.py time
"""

import sys
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import norm

import attrveil
from attrveil.protection import apply

PLANTED = 0.15  # over the promise
BUDGET = 0.05


def people(rows: int, rng: np.random.Generator, women: float = 0.5) -> pd.DataFrame:
    """Height and income are related to sex. Age, town and branch are not."""
    female = rng.random(rows) < women
    income = rng.normal(56 - 12 * female, 15).round(1)
    columns = {
        "client": rng.permutation(rows),
        "age": rng.integers(18, 80, rows),
        "income": income,
        "height": rng.normal(178 - 13 * female, 6).round(),
        "town": rng.choice(["Leeds", "York", "Hull"], rows),
        "branch": rng.integers(40, size=rows),
        "sex": np.where(female, "F", "M"),
        "repaid": rng.logistic(income / 6 - 8.3) > 0,
    }
    return pd.DataFrame(columns)


def protections() -> dict[str, attrveil.Protection]:
    table = people(16_000, np.random.default_rng(0))
    return {
        "channel": attrveil.protect(table, "sex", "repaid", id="client", keep="branch"),
        "match": attrveil.protect(table, "sex", id="client", drop="repaid"),
    }


def is_stopped(protection: attrveil.Protection, batch: pd.DataFrame, keep: list[str]) -> bool:
    try:
        protection.apply(batch, keep=keep)
    except ValueError as error:
        if "allow_leak" not in str(error):
            raise
        return True
    return False


def innocent(batches: int) -> None:
    fitted, stops = protections(), Counter[str]()
    for seed in range(1, batches + 1):
        rng, method = np.random.default_rng(seed), list(fitted)[seed % 2]
        batch = people(int(200 * 100 ** rng.random()), rng, rng.uniform(0.25, 0.5))
        batch = batch.sort_values(rng.choice(["client", "age", "town", "branch"]), kind="stable")
        ids = [batch["client"], np.arange(len(batch)), [f"C{n:07}" for n in range(len(batch))]]
        batch = batch.assign(client=ids[rng.integers(3)]).iloc[:: rng.choice([1, -1])]
        keep = ["client", "branch"] if method == "channel" else ["client"]
        stops[method] += is_stopped(fitted[method], batch, keep)
    print(f"stopped {stops.total()} of {batches}: {dict(stops)}")


def leaking(part: str, advantage: float, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A batch in which the best attacker who sees that part has that advantage."""
    batch = people(rows, rng)
    female = (batch["sex"] == "F").to_numpy()
    hint = female ^ (rng.random(rows) < (1 - advantage) / 2)
    if part == "kept":
        return batch.assign(branch=batch["branch"] // 2 * 2 + hint)
    if part == "id":
        return batch.assign(client=batch["client"] * 2 + hint)
    if part == "order":
        return batch.iloc[np.argsort(rng.normal(2 * norm.ppf((1 + advantage) / 2) * female))]
    turns = pd.Series(hint).groupby(hint).cumcount() // 9
    return batch.iloc[np.lexsort((hint, turns))]


def shifted(batch: pd.DataFrame, shift: float) -> pd.DataFrame:
    return batch.assign(income=batch["income"] + np.where(batch["sex"] == "F", -shift, shift))


def shift_for(channel: attrveil.Protection, advantage: float) -> float:
    """The change of incomes at which the codes' total variation between the sexes is that."""
    batch, shifts, found = people(200_000, np.random.default_rng(0)), np.arange(0, 9.0), []
    for shift in shifts:
        codes = channel.apply(shifted(batch, shift), allow_leak=True)["code"]
        shares = pd.crosstab(codes, batch["sex"], normalize="columns")
        found.append((shares["F"] - shares["M"]).abs().sum() / 2)
    return float(np.interp(advantage, found, shifts))


def planted(batches: int) -> None:
    fitted = protections()
    shift = shift_for(fitted["channel"], BUDGET + PLANTED)
    print("method,part,rows,stopped")
    for method, promise in (("channel", BUDGET), ("match", 0)):
        parts = ["id", "order", "cycle", *(["kept", "cells"] if method == "channel" else [])]
        keep = ["client", "branch"] if method == "channel" else ["client"]
        for part, rows in ((part, rows) for part in parts for rows in (8000, 2000)):
            stops = 0
            for rng in map(np.random.default_rng, range(1, batches + 1)):
                batch = (
                    leaking(part, promise + PLANTED, rows, rng)
                    if part != "cells"
                    else shifted(people(rows, rng), shift)
                )
                stops += is_stopped(fitted[method], batch.reset_index(drop=True), keep)
            print(method, part, rows, f"{stops} of {batches}", sep=",", flush=True)


def timed() -> None:
    """The CPU time of the verdict. Gathering the evidence takes a hundredth of that."""
    rng, judge = np.random.default_rng(0), apply.judge

    def with_clock(*arguments: object) -> list:
        start = time.process_time()
        found = list(judge(*arguments))
        print(f"{time.process_time() - start:.2f} s", flush=True)
        return found

    table = people(40_000, rng).assign(group=rng.integers(30, size=40_000))
    words = np.array([f"word{n}" for n in range(3000)])
    table["note"] = [" ".join(rng.choice(words, 40)) for _ in table.index]
    wide = pd.DataFrame(rng.normal(size=(len(table), 50))).add_prefix("x")
    few = {"drop": ["note", "group"]}
    kept = ["client", "note", "age", "town", "branch", "income"]
    cases = {
        "match": (table, {"sensitive": "sex", **few}, ["client"]),
        "match, 57 columns and 30 classes": (
            table.join(wide),
            {"sensitive": "group", "drop": "note"},
            ["client"],
        ),
        "channel, six kept columns with a text": (
            table,
            {"sensitive": "sex", "target": "repaid", "keep": kept},
            kept,
        ),
    }
    apply.judge = with_clock
    for name, (rows, roles, keep) in cases.items():
        protection = attrveil.protect(rows[:6000], id="client", **roles)
        for order in ("client", roles["sensitive"]):
            print(f"{name}, sorted by {order}: ", end="")
            protection.apply(rows.sort_values(order), keep=keep, allow_leak=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"innocent": innocent, "planted": planted, "time": timed}[sys.argv[1]](*map(int, sys.argv[2:]))

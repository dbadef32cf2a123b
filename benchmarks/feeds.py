"""The ledger and the pools: what newcomers keep of the use, and how long each call takes.

python benchmarks/feeds.py pools EXCERPTS.csv
python benchmarks/feeds.py million
"""

import sys
import time
import warnings
from collections.abc import Iterable
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from use_kept import ACS_FEATURES, acs_tasks

import attrveil

FITTED, NEWCOMERS, TIMED = 30_000, 20_000, 30
POOLS = 200, 600, 2000
# People come in groups, as one by one would take hours. A pool is smaller by a group's people
# of one class, so that as many are matched together as would be for one person.
GROUP = 160


def median_seconds(protection: attrveil.Protection, rows: list[dict]) -> float:
    seconds = []
    for row in rows:
        start = time.perf_counter()
        protection.apply(row)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def released(protection: attrveil.Protection, groups: Iterable[pd.DataFrame]) -> list[pd.DataFrame]:
    """A group that happened to have no blanks would get its own generator, and skip the pools."""
    with patch("attrveil.protection.match.tables._would_misdraw", return_value=False):
        return [protection.apply(group) for group in groups]


def gain(rows: pd.DataFrame, tasks: dict[str, pd.Series]) -> float:
    """The AUC over chance of trees that learn on 70% of the rows, summed over the tasks."""
    x, cut = pd.get_dummies(rows[ACS_FEATURES]).fillna(-1).to_numpy(float), int(0.7 * len(rows))
    trees, total = lightgbm.LGBMClassifier(num_leaves=15, verbose=-1), 0.0
    for y in tasks.values():
        scores = trees.fit(x[:cut], y[:cut]).predict_proba(x[cut:])[:, 1]
        total += roc_auc_score(y[cut:], scores) - 0.5
    return total


def pools(excerpts: str) -> None:
    people = pd.read_csv(excerpts).query("AGEP >= 18").sample(frac=1, random_state=0)
    people = people.reset_index(drop=True).assign(person=range(len(people)))
    table, later = people[[*ACS_FEATURES, "SEX", "person"]], slice(FITTED, FITTED + NEWCOMERS)
    tasks, singles = acs_tasks(people[later]), table[-TIMED:].to_dict("records")
    full = gain(table[later], tasks)
    print("pool,use_kept,newcomer_seconds,known_seconds")
    for size in POOLS:
        settings = {"pool_size": size - GROUP // 2}
        protection = attrveil.protect(table[:FITTED], "SEX", id="person", set=settings)
        groups = (table[later][start:][:GROUP] for start in range(0, NEWCOMERS, GROUP))
        kept = gain(pd.concat(released(protection, groups)), tasks) / full
        first, second = (median_seconds(protection, singles) for _ in range(2))
        print(f"{size},{kept:.3f},{first:.3f},{second:.4f}", flush=True)
    print(f"one batch,{gain(protection.apply(table[later], renew=True), tasks) / full:.3f},,")


def million() -> None:
    rng, rows = np.random.default_rng(0), 1_000_000
    table = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    table = table.assign(sex=rng.integers(2, size=rows), person=range(rows))
    protection = attrveil.protect(table[:5000], "sex", id="person")
    print("people_in_ledger,batch,seconds")
    for known in (20_000, rows):
        protection.apply(table[:known])
        for size in (200, 2000, 20_000):
            batch, start = table[:known].sample(size).reset_index(drop=True), time.perf_counter()
            protection.apply(batch)
            print(f"{known},{size},{time.perf_counter() - start:.3f}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"pools": pools, "million": million}[sys.argv[1]](*sys.argv[2:])

"""How much use `match` keeps without a target, through the commands. docs/match.md has the data.

python benchmarks/use_kept.py acs EXCERPTS.csv
python benchmarks/use_kept.py happydb EMBEDDINGS.npy LABELS.csv [table]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ACS_FEATURES = [
    *("PUMA", "AGEP", "MSP", "HISP", "RAC1P", "NOC", "NPF", "HOUSING_TYPE", "DENSITY"),
    *("INDP_CAT", "DREM", "DEYE", "DEAR", "DVET"),
]
TOPICS = ["family", "food", "career", "entertainment", "shopping", "romance"]
PROBE_SHARE = 0.7  # of the rows train the probes. The rest, which no tuning saw, test them.


def attrveil(*arguments: object) -> None:
    subprocess.run(["attrveil", *map(str, arguments)], check=True)


def compare(
    true: np.ndarray, released: np.ndarray, tasks: dict[str, pd.Series], probe: Callable
) -> None:
    cut = int(PROBE_SHARE * len(true))

    def auc(x: np.ndarray, y: np.ndarray) -> float:
        return roc_auc_score(y[cut:], probe().fit(x[:cut], y[:cut]).predict_proba(x[cut:])[:, 1])

    aucs = pd.DataFrame(
        {name: [auc(x, y.to_numpy()) for x in (true, released)] for name, y in tasks.items()},
        ["unprotected", "match"],
    )
    gains = (aucs - 0.5).sum(axis=1)
    print(aucs.round(3).to_string())
    print(f"kept {gains['match'] / gains['unprotected']:.1%} of the AUC over chance")


def acs_tasks(people: pd.DataFrame) -> dict[str, pd.Series]:
    facts = people.apply(pd.to_numeric, errors="coerce")
    return {
        "income": facts["PINCP"] > 50_000,
        "owns": facts["OWN_RENT"] == 1,
        "walking": facts["DPHY"] == 1,
        "degree": facts["EDU"] >= 9,
        "poverty": facts["POVPIP"] < 200,
    }


def acs(folder: Path, excerpts: str) -> None:
    people = pd.read_csv(excerpts, dtype=str, keep_default_na=False)
    people = people[people["AGEP"].astype(int) >= 18].sample(frac=1, random_state=0)
    people[[*ACS_FEATURES, "SEX"]].to_csv(folder / "people.csv", index=False)
    attrveil("protect", folder / "people.csv", "--sensitive", "SEX", "--out", folder / "veil")
    attrveil("apply", folder / "veil", folder / "people.csv", "--out", folder / "release.csv")
    released = pd.read_csv(folder / "release.csv", dtype=str, keep_default_na=False)

    both = pd.concat([people[ACS_FEATURES], released])
    numbers = both.drop(columns="PUMA").apply(pd.to_numeric, errors="coerce").fillna(-1)
    x = np.hstack([numbers, pd.get_dummies(both["PUMA"])], dtype=np.float32)
    tasks = acs_tasks(people)
    compare(*np.split(x, 2), tasks, lambda: lightgbm.LGBMClassifier(num_leaves=15, verbose=-1))


def happydb(folder: Path, embeddings: str, labels: str, form: str = "array") -> None:
    """As a `table`, each dimension is a column of one CSV."""
    moments, table = pd.read_csv(labels), folder / "table.csv"
    columns = pd.DataFrame(np.load(embeddings) if form == "table" else {}).add_prefix("e")
    columns.assign(gender=moments["gender"]).to_csv(table, index=False)
    source = (table,) if form == "table" else (embeddings, "--labels", table)
    release = folder / ("release.csv" if form == "table" else "release.npy")
    attrveil("protect", *source, "--sensitive", "gender", "--out", folder / "veil")
    attrveil("apply", folder / "veil", *source, "--out", release)
    tasks = {name: moments[name] == "yes" for name in ("agency", "social")}
    tasks |= {topic: moments[f"topic_{topic}"] == 1 for topic in TOPICS}
    compare(
        np.load(embeddings),
        pd.read_csv(release).to_numpy() if form == "table" else np.load(release),
        tasks,
        lambda: make_pipeline(StandardScaler(), LogisticRegression(C=0.01)),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"acs": acs, "happydb": happydb}[sys.argv[1]](Path(scratch), *sys.argv[2:])

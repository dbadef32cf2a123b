"""SDMetrics' quality score of `match`, of SDV's Gaussian copula, and of plain sequential CART.

python benchmarks/against_synthesizers.py EXCERPTS.csv

EXCERPTS is NIST's ACS Data Excerpts. This needs `pip install sdv`, in any environment from which
the command `attrveil` can be run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sdmetrics.reports.single_table import QualityReport
from sdv.metadata import Metadata
from sdv.single_table import GaussianCopulaSynthesizer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

NUMBERS = ["AGEP", "NOC", "NPF", "DENSITY", "EDU", "PINCP"]
CODES = ["PUMA", "MSP", "HISP", "RAC1P", "HOUSING_TYPE", "OWN_RENT", "INDP_CAT", "DVET", "DPHY"]
KINDS = dict.fromkeys(CODES, "categorical") | dict.fromkeys(NUMBERS, "numerical")
COLUMNS = {"columns": {name: {"sdtype": kind} for name, kind in KINDS.items()}}
ROWS = 15_000


def read(path: Path | str) -> pd.DataFrame:
    return pd.read_csv(path, dtype=dict.fromkeys(CODES, object) | dict.fromkeys(NUMBERS, float))


def by_match(people: pd.DataFrame) -> pd.DataFrame:
    codes = [word for name in CODES for word in ("--categorical", name)]
    with tempfile.TemporaryDirectory() as folder:
        people.to_csv(Path(folder, "true.csv"), index=False)
        for words in (
            ["protect", "true.csv", "--sensitive", "SEX", *codes, "--out", "veil"],
            ["apply", "veil", "true.csv", "--shuffle", "--out", "cleaned.csv"],
        ):
            subprocess.run(["attrveil", *words], cwd=folder, check=True, stdout=sys.stderr)
        return read(Path(folder, "cleaned.csv"))


def by_copula(true: pd.DataFrame) -> pd.DataFrame:
    synthesizer = GaussianCopulaSynthesizer(Metadata.load_from_dict({"tables": {"t": COLUMNS}}))
    synthesizer.fit({"t": true})
    return synthesizer.sample(len(true))["t"]


def by_cart(true: pd.DataFrame) -> pd.DataFrame:
    """Each cell is that of a random real person in its leaf, of at least 10."""
    rng, cells = np.random.default_rng(0), {}
    x = drawn = np.zeros((len(true), 1))
    for name in true:
        codes = pd.factorize(true[name], sort=True)[0]
        kind = DecisionTreeClassifier if name in CODES else DecisionTreeRegressor
        tree = kind(min_samples_leaf=10, random_state=0).fit(x, codes)
        members = pd.Series(range(len(true))).groupby(tree.apply(x)).indices
        donors = np.array([rng.choice(members[leaf]) for leaf in tree.apply(drawn)])
        x, drawn = np.column_stack([x, codes]), np.column_stack([drawn, codes[donors]])
        cells[name] = true[name].to_numpy()[donors]
    return pd.DataFrame(cells).astype(true.dtypes)


def main(excerpts: str) -> None:
    adults = read(excerpts).query("AGEP >= 18").sample(2 * ROWS, random_state=0)
    true, others = (
        part[list(KINDS)].reset_index(drop=True) for part in (adults[:ROWS], adults[ROWS:])
    )
    tables = {
        "other real people": others,
        "match": by_match(adults[:ROWS][[*KINDS, "SEX"]]),
        "sequential CART": by_cart(true),
        "Gaussian copula": by_copula(true),
    }
    unique = true.drop_duplicates(keep=False)
    incomes = true["PINCP"].value_counts()
    print("table,quality,copied_rows,own_incomes")
    for name, table in tables.items():
        report = QualityReport()
        report.generate(true, table, COLUMNS, verbose=False)
        copies = len(table.merge(unique)) / len(table)
        own = table["PINCP"].isin(incomes.index[incomes < 5]).mean()
        print(f"{name},{report.get_score():.3f},{copies:.4f},{own:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])

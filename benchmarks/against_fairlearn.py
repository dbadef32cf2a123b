"""Accuracy beside fairlearn's, at equal gaps between men's and women's rates of positive decisions.

    python benchmarks/against_fairlearn.py acs_income.csv.gz

The file is folktables' ACSIncome, with PINCP as 0 or 1 and SEX as 1 or 2. Every method gets the
same 30,000 people, and is judged on 100,000 others. fairlearn is also given only as many as
attrveil fits on, which shows what the rows that are set aside cost.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from lightgbm import LGBMClassifier

import attrveil
from attrveil.inputs.cohort import FIT_SHARES
from attrveil.protection.match.fitting import SHARES

GIVEN, JUDGED = 30_000, 100_000
GAPS = (0.02, 0.03, 0.05)
BUDGETS, BOUNDS = (0.05, 0.07, 0.1), (0.002, 0.015, 0.03)

Decisions = Iterator[tuple[str, float | None, np.ndarray]]  # the method, its setting, its decisions


def features(people: pd.DataFrame) -> pd.DataFrame:
    return people.drop(columns=["PINCP", "SEX"])


def trees() -> LGBMClassifier:
    return LGBMClassifier(verbose=-1)


def without_attribute(given: pd.DataFrame, new: pd.DataFrame) -> Decisions:
    for budget in BUDGETS:
        protection = attrveil.protect(given, "SEX", "PINCP", max_advantage=budget)
        yield "channel", budget, protection.apply(new, seed=0)["prediction"].to_numpy()
    for fitted in (given, given[: round(FIT_SHARES[0] * GIVEN)]):
        for bound in BOUNDS:
            model = ExponentiatedGradient(trees(), DemographicParity(difference_bound=bound))
            model.fit(features(fitted), fitted["PINCP"], sensitive_features=fitted["SEX"])
            name = f"ExponentiatedGradient on {len(fitted)}"
            yield name, bound, model.predict(features(new), random_state=0)


def with_attribute(given: pd.DataFrame, new: pd.DataFrame) -> Decisions:
    """Both methods aim at a gap of 0."""
    protection = attrveil.protect(given, "SEX", "PINCP", method="match")
    yield "match", None, protection.apply(new, seed=0)["prediction"].to_numpy()
    for fitted in (given, given[: round(SHARES[0] * GIVEN)]):
        # Thresholds that are set on the trees' own training rows miss the gap on new ones.
        learnt, held = fitted[len(fitted) // 5 :], fitted[: len(fitted) // 5]
        for name, rows, tuned in (
            ("", fitted, fitted),
            (" with held-out thresholds", learnt, held),
        ):
            scorer = trees().fit(features(rows), rows["PINCP"])
            model = ThresholdOptimizer(
                estimator=scorer, prefit=True, predict_method="predict_proba"
            )
            model.fit(features(tuned), tuned["PINCP"], sensitive_features=tuned["SEX"])
            decided = model.predict(features(new), sensitive_features=new["SEX"], random_state=0)
            yield f"ThresholdOptimizer on {len(fitted)}{name}", None, decided


def judged(decisions: Decisions, new: pd.DataFrame) -> pd.DataFrame:
    men, rows = (new["SEX"] == 1).to_numpy(), []
    for method, setting, decided in decisions:
        gap = abs(decided[men].mean() - decided[~men].mean())
        rows.append((method, setting, np.mean(decided == new["PINCP"]), gap))
        print(*rows[-1], sep=",", flush=True)
    return pd.DataFrame(rows, columns=["method", "setting", "accuracy", "gap"])


def main(path: str) -> None:
    warnings.simplefilter("ignore")
    people = pd.read_csv(path).sample(GIVEN + JUDGED, random_state=0, ignore_index=True)
    given, new = people[:GIVEN], people[GIVEN:]
    print("method,setting,accuracy,gap")
    plain = trees().fit(features(given), given["PINCP"]).predict(features(new))
    judged(iter([("unconstrained", None, plain)]), new)
    judged(with_attribute(given, new), new)
    swept = judged(without_attribute(given, new), new).sort_values("gap")

    print("\nmethod", *(f"accuracy at {gap}" for gap in GAPS), sep=",")
    for method, runs in swept.groupby("method"):
        found = np.interp(GAPS, runs["gap"], runs["accuracy"], left=np.nan, right=np.nan)
        print(method, *found.round(4), sep=",")


if __name__ == "__main__":
    main(sys.argv[1])

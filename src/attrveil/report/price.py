"""What a protection costs the task, and which group pays. `run` is a row of `Results.means`."""

import pandas as pd

from attrveil.report.results import RELEASE, Results
from attrveil.report.selection import USUAL_BASELINE

LEAST_SHIFT = 0.05  # in one of a group's rates, to be worth a sentence
WORSE = {"recall": -1, "false_positive_rate": 1}  # the direction in which each rate harms


def best_unprotected(results: Results, experiment: str) -> float:
    """The highest task accuracy of any model with no protection."""
    means = results.means[results.means["experiment"] == experiment]
    plain = means.loc[means["method"].isin([USUAL_BASELINE, "unprotected"]), "task_accuracy"]
    return pd.concat([plain, means.get("unprotected_task_accuracy")]).max()


def who_pays(results: Results, run: pd.Series) -> str:
    """A sentence on the group whose errors grow most, if any do by much."""
    groups = results.groups[results.groups["experiment"] == run["experiment"]]
    own = (groups[RELEASE] == run[RELEASE]).all(axis=1)
    plain = (groups["method"] == USUAL_BASELINE) & (groups["release"] == "plain")
    after, before = (groups[rows].groupby("group")[list(WORSE)].mean() for rows in (own, plain))
    harm = ((after - before) * pd.Series(WORSE)).stack()
    if not harm.max() >= LEAST_SHIFT:
        return ""
    group, rate = harm.idxmax()
    return (
        f"It moves errors: the task's {rate.replace('_', ' ')} in the group “{group}” is "
        f"{after.at[group, rate]:.0%}, against {before.at[group, rate]:.0%} with no protection. "
    )

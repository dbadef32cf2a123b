"""Each figure of the trade-offs paper's Table 6, with our run of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

import pandas as pd

from attrveil.papers.published import Published, Spread
from attrveil.papers.tradeoffs.collapses import Mixture, constant_adversaries, constant_tasks
from attrveil.report.departures import departures
from attrveil.report.results import Results
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.significance import NEAR
from attrveil.report.text_table import Toned

MEASURES = {"task_accuracy": "Task accuracy", "own_adversary_accuracy": "Own adversary"}


class Agreement(Enum):
    AGREES = "yes"
    MISSES = Toned("no", "miss")
    UNTELLING = "yes, but so would no protection"
    INCONCLUSIVE = "inconclusive"
    NOT_COMPARABLE = "not comparable"


@dataclass(frozen=True)
class Replica:
    """One published figure, and our run of it."""

    ours: pd.Series
    measure: str
    published: Spread
    unprotected: float  # the published mean at λ = 0
    tolerance: float
    comparable: bool
    settings_published: int  # for this method, over all attributes
    mixture: Mixture | None  # of constant guesses, if one gives the published figure

    @property
    def title(self) -> str:
        return MEASURES[self.measure]

    @property
    def difference(self) -> float:
        return self.ours[self.measure] - self.published[0]

    def signed(self, digits: int) -> str:
        return "no figure" if pd.isna(self.difference) else f"{self.difference:+.{digits}f}"

    @property
    def agreement(self) -> Agreement:
        if not self.comparable:
            return Agreement.NOT_COMPARABLE
        if abs(self.difference) <= self.tolerance:
            effect = abs(self.unprotected - self.published[0])
            # Where the paper has a method keep the task's accuracy, keeping it is the result.
            least = NEAR if self.measure == "task_accuracy" else 0
            return Agreement.UNTELLING if least < effect <= self.tolerance else Agreement.AGREES
        return Agreement.INCONCLUSIVE if self.ours["seeds"] <= 1 else Agreement.MISSES


def replicas_of(results: Results, published: Published) -> Iterator[Replica]:
    table, means = published.table_6, results.means
    attributes = len({sweep.sensitive for sweep in table.sweeps})
    plain = means[(means["dataset"] == table.dataset) & (means["release"] == "plain")]
    plain = plain[~plain["repeat"]]
    for _, ours in plain.iterrows():
        # The paper repeats NORM-TRAIN's figures as λ = 0 in every sweep.
        normal = ours["method"] == USUAL_BASELINE
        weight = 0 if normal else ours["lambda"]
        sweeps = [one for one in table.sweeps if normal or one.method == ours["method"]]
        sweep = next((one for one in sweeps if one.sensitive == ours["sensitive"]), None)
        if sweep is None or weight not in table.lambdas:
            continue
        config = results.study["experiments"][ours["experiment"]]
        comparable = not (departures(config, published.setups) or ours["own_training"])
        settings = attributes * (1 if normal else len(table.lambdas) - 1)
        for name in MEASURES:
            figures = getattr(sweep, name)
            figure, unprotected = figures[table.lambdas.index(weight)], figures[0][0]
            allowed = max(tolerance(figure, ours, name), results.study["tolerance"][name])
            if name == "task_accuracy":
                constant = results.datasets[ours["experiment"]]["constant_accuracy"]
                mixture = constant_tasks(figure, constant, unprotected)
            else:
                mixture = constant_adversaries(figure, ours["majority_accuracy"])
            yield Replica(ours, name, figure, unprotected, allowed, comparable, settings, mixture)


def tolerance(published: Spread, ours: pd.Series, measure: str) -> float:
    own = ours[f"{measure}_sd"]
    return 2 * math.hypot(published[1], 0 if pd.isna(own) else own)

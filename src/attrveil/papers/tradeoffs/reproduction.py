"""Our figures beside the trade-offs paper's Tables 1 to 6."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.papers.published import Distribution, Published, Spread
from attrveil.report.departures import departures
from attrveil.report.names import label
from attrveil.report.results import Results
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.significance import NEAR
from attrveil.report.text_table import TextTable, Toned, measure, spread
from attrveil.report.wording import Wording

WORDS = Wording("papers/tradeoffs/templates/wording.jinja")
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


def replicas(results: Results, published: Published) -> Iterator[Replica]:
    table, means = published.table_6, results.means
    attributes = len({sweep.sensitive for sweep in table.sweeps})
    plain = means[(means["dataset"] == table.dataset) & (means["release"] == "plain")]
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
            figures, own_sd = getattr(sweep, name), ours[f"{name}_sd"]
            figure = figures[table.lambdas.index(weight)]
            spreads = 2 * math.hypot(figure[1], 0 if pd.isna(own_sd) else own_sd)
            tolerance = max(spreads, results.study["tolerance"][name])
            yield Replica(ours, name, figure, figures[0][0], tolerance, comparable, settings)


def comparison_table(found: list[Replica]) -> TextTable:
    rows = [
        [
            *(one.ours["sensitive"], one.ours["label"], one.title, spread(*one.published, 4)),
            *(measure(one.ours, one.measure, 4), one.signed(4), number(one.tolerance, 4)),
            one.agreement.value,
            "" if one.measure == "task_accuracy" else measure(one.ours, "attack_accuracy"),
            one.ours["trouble"],
        ]
        for one in found
    ]
    titles = ["Hidden", "Method", "Measure", "Published", "Ours", "Difference", "Tolerance"]
    titles += ["Reproduced", "Fresh attack", "Trouble"]
    return TextTable(WORDS.text("table_6_compared"), titles, rows, 3).without_blank_columns()


def table_6(results: Results, published: Published) -> TextTable:
    """Our runs in the layout of the paper's Table 6, with a third line for the fresh attack."""
    lambdas, rows = published.table_6.lambdas, []
    lines = MEASURES | {"attack_accuracy": "Fresh attack"}
    for name, means in results.experiments(published.table_6.dataset):
        plain = means[means["release"] == "plain"]
        normal = plain[plain["method"] == USUAL_BASELINE].assign(**{"lambda": 0})
        swept = plain[plain["method"].isin({sweep.method for sweep in published.table_6.sweeps})]
        others = ({k: v for k, v in given.items() if k != "lambda"} for given in swept["given"])
        swept = swept.assign(variant=list(map(label, swept["method"], others)))
        for variant, runs in swept.groupby("variant", sort=False):
            at = {run["lambda"]: run for _, run in pd.concat([normal, runs]).iterrows()}
            for column, title in lines.items():
                cells = [_cell(at[w], column) if w in at else BLANK for w in lambdas]
                rows.append([name, variant, title, *cells])
    titles = ["Experiment", "Method", "Measure", *(f"λ = {weight:g}" for weight in lambdas)]
    return TextTable(WORDS.text("table_6", results.study), titles, rows, labels=3)


def _cell(run: pd.Series, column: str) -> str:
    return measure(run, column, 4) + (f" ({run['trouble']})" if run["trouble"] else "")


def distributions(results: Results, published: Published) -> dict[int, TextTable]:
    """Tables 1 to 5, by number."""
    tables = {}
    for paper, data in counted(results, published):
        labels, counts = data["labels"], data["counts"]
        titles = [
            "",
            *(f"Y = {y} ({name})" for y, name in enumerate(labels["target"])),
            "Published",
        ]
        rows = [
            [f"A = {a} ({group})", *map(str, counts[a]), ", ".join(map(str, paper.counts[a]))]
            for a, group in enumerate(labels["sensitive"])
        ]
        caption = WORDS.text("distribution", paper, counts == paper.counts)
        tables[paper.number] = TextTable(caption, titles, rows)
    return tables


def counted(
    results: Results, published: Published
) -> Iterator[tuple[Distribution, dict[str, Any]]]:
    """Each published table of counts, with our data of the same dataset and attribute."""
    for paper, (name, data) in product(published.distributions, results.datasets.items()):
        settings = results.study["experiments"][name]
        if (settings["dataset"], settings["sensitive"]) == (paper.dataset, paper.sensitive):
            yield paper, data

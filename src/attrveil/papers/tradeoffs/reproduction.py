"""Our figures beside the trade-offs paper's Tables 1 to 6."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.papers.published import Distribution, Published
from attrveil.report.caveats import has_own_training
from attrveil.report.departures import departures
from attrveil.report.results import Results, label, method_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.text_table import TextTable, measure, spread
from attrveil.report.verdicts import NEAR, Verdict

MEASURES = {"task_accuracy": "Task accuracy", "own_adversary_accuracy": "Own adversary"}
YES, NO, UNTELLING = "yes", "no", "yes, but so would no protection"
RULE = (
    "A figure is reproduced if the two means differ by at most twice the root of the sum of the "
    "two variances over seeds."
)


@dataclass(frozen=True)
class Replica:
    """One of our runs, and the published mean and spread of each measure."""

    ours: pd.Series
    published: dict[str, tuple[float, float]]
    unprotected: dict[str, float]  # the published means at λ = 0
    least_tolerance: dict[str, float]
    comparable: bool
    settings_published: int  # for this method, over all attributes

    def difference(self, name: str) -> float:
        return self.ours[name] - self.published[name][0]

    def signed(self, name: str, digits: int) -> str:
        difference = self.difference(name)
        return "no figure" if pd.isna(difference) else f"{difference:+.{digits}f}"

    def tolerance(self, name: str) -> float:
        own = self.ours[f"{name}_sd"]
        spreads = 2 * math.hypot(self.published[name][1], 0 if pd.isna(own) else own)
        return max(spreads, self.least_tolerance[name])

    def verdict(self, name: str) -> str:
        if not self.comparable:
            return "not comparable"
        tolerance, published = self.tolerance(name), self.published[name][0]
        if abs(self.difference(name)) <= tolerance:
            effect = abs(self.unprotected[name] - published)
            # Where the paper has a method keep the task's accuracy, keeping it is the result.
            is_claimed = effect > (NEAR if name == "task_accuracy" else 0)
            return UNTELLING if is_claimed and effect <= tolerance else YES
        return "inconclusive" if self.ours["seeds"] <= 1 else NO


def comparisons(results: Results, published: Published) -> Iterator[Replica]:
    table = published.table_6
    for name, means in results.experiments(table.dataset):
        comparable = not departures(results.study["experiments"][name], published.setups)
        for _, ours in means[means["release"] == "plain"].iterrows():
            # The paper repeats NORM-TRAIN's figures as λ = 0 in every sweep.
            normal = ours["method"] == USUAL_BASELINE
            weight = 0 if normal else ours["lambda"]
            for sweep in table.sweeps:
                same_method = normal or sweep.method == ours["method"]
                if same_method and sweep.sensitive == ours["sensitive"] and weight in table.lambdas:
                    figures = {m: getattr(sweep, m)[table.lambdas.index(weight)] for m in MEASURES}
                    unprotected = {m: getattr(sweep, m)[0][0] for m in MEASURES}
                    as_published = comparable and not has_own_training(ours)
                    least = results.study["tolerance"]
                    attributes = len({one.sensitive for one in table.sweeps})
                    settings = attributes * (1 if normal else len(table.lambdas) - 1)
                    yield Replica(ours, figures, unprotected, least, as_published, settings)
                    break


def replica_verdicts(found: list[Replica]) -> Iterator[Verdict]:
    for replica, name in product(found, MEASURES):
        if replica.comparable:
            held = {YES: True, NO: False}.get(replica.verdict(name))
            topic = f"Table 6 for {method_name(replica.ours['method'])}"
            yield Verdict(topic, replica.ours["label"], held, "")


def plotted(results: Results, found: list[Replica]) -> pd.DataFrame:
    """The rows for `side_by_side`."""
    return pd.DataFrame(
        {
            "experiment": results.title(replica.ours["experiment"]),
            "measure": title,
            "name": replica.ours["label"],
            **dict(zip(("published", "published_sd"), replica.published[name], strict=True)),
            "ours": replica.ours[name],
            "ours_sd": replica.ours[f"{name}_sd"],
        }
        for replica, (name, title) in product(found, MEASURES.items())
    )


def comparison_table(found: list[Replica]) -> TextTable:
    rows = [
        [
            *(c.ours["sensitive"], c.ours["label"], title),
            spread(*c.published[name], 4),
            measure(c.ours, name, 4),
            c.signed(name, 4),
            number(c.tolerance(name), 4),
            c.verdict(name),
            measure(c.ours, "attack_accuracy") if name == "own_adversary_accuracy" else "",
            c.ours["trouble"],
        ]
        for c in found
        for name, title in MEASURES.items()
    ]
    titles = ["Hidden", "Method", "Measure", "Published", "Ours", "Difference", "Tolerance"]
    return TextTable(
        f"Table 6 as published, beside our runs and the fresh attack's accuracy. {RULE}",
        [*titles, "Reproduced", "Fresh attack", "Trouble"],
        rows,
        labels=3,
    ).without_blank_columns()


def table_6(results: Results, published: Published) -> TextTable:
    """Our runs in the layout of the paper's Table 6, with a third line for the fresh attack."""
    lambdas, rows = published.table_6.lambdas, []
    lines = MEASURES | {"attack_accuracy": "Fresh attack"}
    for name, means in results.experiments(published.table_6.dataset):
        plain = means[means["release"] == "plain"]
        normal = plain[plain["method"] == USUAL_BASELINE].assign(**{"lambda": 0})
        swept = plain[plain["method"].isin({sweep.method for sweep in published.table_6.sweeps})]
        variant = swept["setting"].str.replace(r"lambda=\S+ ?", "", regex=True)
        for (method, setting), runs in swept.groupby(["method", variant], sort=False):
            at = {run["lambda"]: run for _, run in pd.concat([normal, runs]).iterrows()}
            for column, title in lines.items():
                cells = [_cell(at[w], column) if w in at else BLANK for w in lambdas]
                rows.append([name, label(method, setting), title, *cells])
    caption = (
        f"Table 6, from our runs: mean ± standard deviation over {results.study['seeds']} seeds "
        f"(preset {results.study['preset']}). λ = 0 is NORM-TRAIN."
    )
    titles = ["Experiment", "Method", "Measure", *(f"λ = {weight:g}" for weight in lambdas)]
    return TextTable(caption, titles, rows, labels=3)


def _cell(run: pd.Series, column: str) -> str:
    return measure(run, column, 4) + (f" ({run['trouble']})" if run["trouble"] else "")


def distributions(results: Results, published: Published) -> dict[int, TextTable]:
    """Tables 1 to 5, by number."""
    tables = {}
    for paper, data in _counted(results, published):
        labels = data["labels"]
        verdict = "equal" if data["counts"] == paper.counts else "differ from"
        tables[paper.number] = TextTable(
            f"Table {paper.number}: rows by target (Y) and {paper.sensitive} (A). "
            f"Our counts {verdict} the published ones.",
            ["", *(f"Y = {y} ({t})" for y, t in enumerate(labels["target"])), "Published"],
            [
                [
                    f"A = {a} ({group})",
                    *(number(count, 0) for count in data["counts"][a]),
                    ", ".join(map(str, paper.counts[a])),
                ]
                for a, group in enumerate(labels["sensitive"])
            ],
        )
    return tables


def count_verdicts(results: Results, published: Published) -> list[Verdict]:
    experiments = results.study["experiments"]
    whole = results.of([name for name in results.datasets if not experiments[name]["max_rows"]])
    equal = {p.number: data["counts"] == p.counts for p, data in _counted(whole, published)}
    return [Verdict("Its counts of rows", f"Table {n}", held, "") for n, held in equal.items()]


def _counted(
    results: Results, published: Published
) -> Iterator[tuple[Distribution, dict[str, Any]]]:
    """Each published table of counts, with our data of the same dataset and attribute."""
    for paper, (name, data) in product(published.distributions, results.datasets.items()):
        settings = results.study["experiments"][name]
        if (settings["dataset"], settings["sensitive"]) == (paper.dataset, paper.sensitive):
            yield paper, data

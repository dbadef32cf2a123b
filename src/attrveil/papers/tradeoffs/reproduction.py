"""Our figures beside the trade-offs paper's Tables 1 to 6."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.papers.published import Distribution, Published
from attrveil.papers.tradeoffs.replicas import MEASURES, Agreement, Replica
from attrveil.report.names import label
from attrveil.report.results import Results
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.text_table import TextTable, measure, spread
from attrveil.report.wording import Wording

WORDS = Wording("papers/tradeoffs/templates/wording.jinja")


def explanation_table(found: list[Replica], explanations: list[str]) -> TextTable:
    """The figures that miss, or that come from collapsed training."""
    rows = [
        [
            f"{one.ours['label']}, hiding {one.ours['sensitive']}: {one.title.lower()}",
            *(spread(*one.published, 4), measure(one.ours, one.measure, 4), one.agreement.value),
            words or "We have found none.",
        ]
        for one, words in zip(found, explanations, strict=True)
        if words or one.agreement is Agreement.MISSES
    ]
    titles = ["Figure", "Published", "Ours", "Reproduced", "Explanation"]
    return TextTable(WORDS.text("table_6_explained"), titles, rows, len(titles))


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
    return TextTable(
        WORDS.text("table_6", results.study["preset"], results.seed_words), titles, rows, labels=3
    )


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

"""Our figures beside those of the focal paper's Tables 1 and 2."""

import math
from collections.abc import Iterator

from attrveil.papers.focal.claims import WORDS
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.papers.published import Published
from attrveil.report.departures import departures
from attrveil.report.names import method_name
from attrveil.report.side_by_side import Pair
from attrveil.report.significance import NEAR, leak_margin
from attrveil.report.wording import Verdict

# Our version of each method that the paper has a figure for.
METHODS = {
    "Roy and Boddeti 2019": "max-ent",
    "Sadeghi et al. 2019": "kernel-sarl",
    "Szabo et al. 2018": "szabo",
    "Harsh Jha et al. 2018": "cycle-vae",
    "Denton and Birodkar 2017": "drnet",
    "Gabbay and Hoshen 2020": "lord",
    "Bouchacourt et al. 2018": "ml-vae",
    "Liu et al. 2018": "d2ae",
    "Plain entropy": PLAIN,
    "Focal entropy": FOCAL,
}
ROWS = {"cifar100": 60_000, "celeba": 202_599}  # of the whole dataset


def published_pairs(experiment: FocalExperiment, published: Published) -> Iterator[Pair]:
    """For each release that the paper has figures for: the task's, and the normal probe's."""
    printed = [q for q in published.focal.rows if q.table in ("table-1", "table-2")]
    quoted = {q.label: q for q in printed if q.dataset == experiment.config["dataset"]}
    for label, method in METHODS.items():
        for row in experiment.tuned(method) if label in quoted else ():
            name = method_name(method) + (
                "" if row["release"] == "plain" else f" ({row['release']})"
            )
            # A figure that is printed as "< 0.01" stands at 0.01.
            figures = quoted[label].task or "nan", quoted[label].normal or "nan"
            task, probe = (float(figure.lstrip("< ")) for figure in figures)
            probed = Pair(row, name, "own_adversary_accuracy", "Normal probe's accuracy", probe)
            yield Pair(row, name, "task_accuracy", "Task accuracy", task)
            yield probed._replace(is_limit="<" in figures[1])


def figure_verdicts(experiment: FocalExperiment, published: Published) -> Iterator[Verdict]:
    """At the paper's scale, one for each figure. At another, none can be told."""
    results, name = experiment.results, experiment.name
    rows, whole = (
        sum(results.datasets[name]["rows"].values()),
        ROWS.get(experiment.config["dataset"]),
    )
    for pair in published_pairs(experiment, published):
        method = pair.run["method"]
        as_run = experiment.config | {"settings": {method: pair.run["settings"]}}
        as_run["training"] = as_run["training"] | pair.run["settings"].get("training", {})
        found = departures(as_run, published.setups)
        is_whole = rows >= 0.99 * (whole or 0) and not any(one.is_of_scale for one in found)
        if not math.isnan(pair.published) and (is_whole or method == FOCAL):
            held = _agrees(pair) if is_whole else None
            yield WORDS.verdict("published", held, pair, is_whole, found)


def _agrees(pair: Pair) -> bool:
    """Focal entropy may also do better than printed. A rival that does was sold short."""
    is_task = pair.column == "task_accuracy"
    margin = NEAR if is_task else leak_margin(pair.published)
    shortfall = (pair.published - pair.ours) * (1 if is_task else -1)
    may_be_better = pair.is_limit or pair.run["method"] == FOCAL
    return bool(shortfall <= margin and (may_be_better or shortfall >= -margin))

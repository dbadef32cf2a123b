"""Our figures beside those of the focal paper's Tables 1 and 2."""

from collections.abc import Iterator

import pandas as pd

from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.papers.published import Published
from attrveil.report.departures import departures
from attrveil.report.results import method_name
from attrveil.report.verdicts import NEAR, Verdict, leak_margin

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
MEASURES = {"task": "task_accuracy", "normal": "own_adversary_accuracy"}
TITLES = {"task": "Task accuracy", "normal": "Normal probe's accuracy"}


def plotted(experiment: FocalExperiment, published: Published) -> pd.DataFrame:
    """The rows for `side_by_side`. A figure that is printed as "< 0.01" stands at 0.01."""
    printed = [q for q in published.focal.rows if q.table in ("table-1", "table-2")]
    quoted = {q.label: q for q in printed if q.dataset == experiment.config["dataset"]}
    rows = []
    for label, method in METHODS.items():
        for row in experiment.tuned(method) if label in quoted else ():
            release = "" if row["release"] == "plain" else f" ({row['release']})"
            for name, column in MEASURES.items():
                figure = getattr(quoted[label], name)
                rows.append(
                    {
                        "experiment": experiment.results.title(experiment.name),
                        "measure": TITLES[name],
                        "name": method_name(method) + release,
                        "published": float((figure or "nan").lstrip("< ")),
                        "published_sd": 0,
                        "ours": row[column],
                        "ours_sd": row[f"{column}_sd"],
                    }
                )
    return pd.DataFrame(rows)


def figure_verdicts(experiment: FocalExperiment, published: Published) -> Iterator[Verdict]:
    """Whether focal entropy does as well as printed. At another scale, that cannot be told."""
    figures = plotted(experiment, published)
    if figures.empty:
        return
    is_comparable = not departures(experiment.config, published.setups)
    for name, own in figures[figures["name"].str.startswith(method_name(FOCAL))].groupby("name"):
        task, probe = (row for _, row in own.iterrows())
        held = task["ours"] >= task["published"] - NEAR and (
            probe["ours"] <= probe["published"] + leak_margin(probe["published"])
        )
        evidence = (
            f"Task accuracy {task['ours']:.3f} and normal probe {probe['ours']:.3f}; published, "
            f"{task['published']:g} and at most {probe['published']:g}."
        )
        yield Verdict(
            "Tables 1 and 2: its figures",
            f"{name} does as well as published",
            bool(held) if is_comparable else None,
            evidence if is_comparable else f"{evidence} The setups differ.",
        )

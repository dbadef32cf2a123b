"""Our figures beside those of the focal paper's Tables 1 and 2."""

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


def published_pairs(experiment: FocalExperiment, published: Published) -> Iterator[list[Pair]]:
    """For each release that the paper has figures for: the task's, and the normal probe's."""
    printed = [q for q in published.focal.rows if q.table in ("table-1", "table-2")]
    quoted = {q.label: q for q in printed if q.dataset == experiment.config["dataset"]}
    for label, method in METHODS.items():
        for row in experiment.tuned(method) if label in quoted else ():
            name = method_name(method) + (
                "" if row["release"] == "plain" else f" ({row['release']})"
            )
            # A figure that is printed as "< 0.01" stands at 0.01.
            figures = quoted[label].task, quoted[label].normal
            task, probe = (float((figure or "nan").lstrip("< ")) for figure in figures)
            yield [
                Pair(row, name, "task_accuracy", "Task accuracy", task),
                Pair(row, name, "own_adversary_accuracy", "Normal probe's accuracy", probe),
            ]


def figure_verdicts(experiment: FocalExperiment, published: Published) -> Iterator[Verdict]:
    """Whether focal entropy does as well as printed. At another scale, that cannot be told."""
    is_comparable = not departures(experiment.config, published.setups)
    for task, probe in published_pairs(experiment, published):
        if task.run["method"] == FOCAL:
            most = probe.published + leak_margin(probe.published)
            held = bool(task.ours >= task.published - NEAR and probe.ours <= most)
            yield WORDS.verdict(
                "published", held if is_comparable else None, task, probe, is_comparable
            )

"""What a reader must know first: where the setup is not the paper's, and what failed."""

from collections.abc import Iterator
from typing import Any

from attrveil.report.chapter import Finding
from attrveil.report.results import Results, method_name

Setups = dict[str, dict[str, Any]]  # by dataset: an experiment's keys as its paper has them


def caveats(results: Results, setups: Setups) -> list[str]:
    found = []
    for name, experiment in results.study["experiments"].items():
        subject, data = results.subject(name), results.datasets[name]
        embedding = experiment.get("embedding")
        if embedding and "embedding" in data["digests"]:
            found.append(
                f"{subject} are the output of {data['digests']['embedding']}, frozen, on images of "
                f"{embedding['size']} × {embedding['size']}. The papers have no such experiment."
            )
        if listed := "; ".join(departures(experiment, setups)):
            found.append(f"{subject} differs from the paper's setup: {listed}.")
        if tuned := _with_own_training(results, name):
            found.append(f"{subject}: some runs of {tuned} have training settings of their own.")
        if experiment["max_rows"]:
            found.append(f"{subject} is scaled down to {experiment['max_rows']} rows a split.")
        found += [*_skipped(results, name), *data["notes"]]
    if (results.rows["method"] == "match").any():
        found.append(
            "match needs each person's attribute when it is applied, and a whole batch of people. "
            "The other methods need neither, so they solve a harder problem."
        )
    return list(dict.fromkeys(found))


def departures(experiment: dict[str, Any], setups: Setups) -> list[str]:
    """Each key in which an experiment's config is not the paper's."""
    return list(_departures(experiment, setups.get(experiment["dataset"], {})))


def trouble(results: Results) -> list[Finding]:
    """A finding that lists the runs that failed in some way, if any did."""
    troubled = results.means[results.means["trouble"] != ""]
    evidence = []
    for name, runs in troubled.groupby("experiment", sort=False):
        listed = [f"{r['label']}, {r['release']} ({r['trouble']})" for _, r in runs.iterrows()]
        evidence.append(f"{results.title(name)}: {'; '.join(listed)}.")
    claim = (
        "Some runs diverged, collapsed to a constant or failed. Those that have figures count in "
        "every mean."
    )
    return [Finding(claim, evidence)] if evidence else []


def _departures(ours: dict[str, Any], paper: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, theirs in paper.items():
        own = ours.get(key)
        if not isinstance(theirs, dict):
            if own != theirs:
                yield f"{prefix}{key} is {_word(own)}, not {_word(theirs)}"
        elif key in ours:
            sweeps = own if isinstance(own, list) else [own or {}]
            for sweep in sweeps:
                yield from _departures(sweep, theirs, f"{key}.")


def _with_own_training(results: Results, experiment: str) -> str:
    own = (record for record in results.records if record["experiment"] == experiment)
    methods = (record["method"] for record in own if "training." in record["setting"])
    return ", ".join(map(method_name, dict.fromkeys(methods)))


def _word(value: Any) -> str:
    return "unset" if value is None else str(value).lower()


def _skipped(results: Results, experiment: str) -> Iterator[str]:
    if "skipped_attackers" not in results.rows:
        return
    own = results.rows[results.rows["experiment"] == experiment]
    for attackers, rows in own.groupby("skipped_attackers"):
        methods = ", ".join(map(method_name, rows["method"].unique()))
        yield (
            f"{results.subject(experiment)}: the attack on {methods} has no {attackers}, which "
            "cannot scale to so many classes and inputs. It may understate the leak."
        )

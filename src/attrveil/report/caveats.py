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
        if listed := "; ".join(departures(experiment | _as_run(results, name), setups)):
            found.append(f"The setup of {results.name(name)} is not the paper's: {listed}.")
        if tuned := _with_own_training(results, name):
            found.append(f"{subject}: some runs of {tuned} have training settings of their own.")
        if experiment["max_rows"]:
            found.append(f"{subject} is scaled down to {experiment['max_rows']} rows a split.")
        found += [*_cut_short(results, name), *data["notes"]]
    if (results.rows["method"] == "match").any():
        found.append(
            "match needs each person's attribute when it is applied, and a whole batch of people. "
            "The other methods need neither, so they solve a harder problem."
        )
    return list(dict.fromkeys(found))


def departures(experiment: dict[str, Any], setups: Setups) -> list[str]:
    """Each key in which an experiment's config is not the paper's."""
    return list(_departures([experiment], setups.get(experiment["dataset"], {})))


def has_own_training(run: Any) -> bool:
    """Whether a record, or a row of means, changes its experiment's `training`."""
    return any(word.startswith("training.") for word in run["setting"].split())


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


def _departures(
    ours: list[dict[str, Any]], paper: dict[str, Any], prefix: str = ""
) -> Iterator[str]:
    """`ours` has the keys of each variant that was run."""
    for key, theirs in paper.items():
        if not isinstance(theirs, dict):
            own = [variant.get(key) for variant in ours]
            if any(value != theirs for value in own):
                words = " or ".join(dict.fromkeys(map(_word, own)))
                yield f"{prefix}{key} is {words}, not {_word(theirs)}"
        else:
            inner = [variant[key] or {} for variant in ours if key in variant]
            sweeps = [one for own in inner for one in (own if isinstance(own, list) else [own])]
            yield from _departures(sweeps, theirs, f"{key}.")


def _as_run(results: Results, experiment: str) -> dict[str, Any]:
    """What an experiment's own keys leave unsaid: the seeds, and all of each method's settings."""
    settings: dict[str, list[dict[str, Any]]] = {}
    for record in results.records:
        if record["experiment"] == experiment and not record.get("ablation"):
            settings.setdefault(record["method"], []).append(record.get("settings", {}))
    return {"study": {"seeds": results.study["seeds"]}, "settings": settings}


def _with_own_training(results: Results, experiment: str) -> str:
    own = (record for record in results.records if record["experiment"] == experiment)
    methods = (record["method"] for record in own if has_own_training(record))
    return ", ".join(map(method_name, dict.fromkeys(methods)))


def _word(value: Any) -> str:
    if value is None:
        return "unset"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _cut_short(results: Results, experiment: str) -> Iterator[str]:
    own = results.rows[results.rows["experiment"] == experiment]
    if "probes_cut_short" in own and (hasty := own["probes_cut_short"] > 0).any():
        methods = ", ".join(map(method_name, own.loc[hasty, "method"].unique()))
        yield (
            f"{results.subject(experiment)}: some probes of {methods} reached their last epoch "
            "before they converged, and may understate the leak."
        )

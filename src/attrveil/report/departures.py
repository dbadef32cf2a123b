"""Where a study's setup is not its paper's."""

from collections.abc import Iterator
from typing import Any

from attrveil.report.results import Results
from attrveil.report.text_table import TextTable
from attrveil.report.wording import COMMON

Setups = dict[str, dict[str, Any]]  # by dataset: an experiment's keys as its paper has them
LIMITS = ("max_rows", "identities")  # left unset, these take all the data
Departure = tuple[str, str, str]  # a setting, our value and the paper's


def departures(experiment: dict[str, Any], setups: Setups) -> list[Departure]:
    """Each key in which an experiment's config is not the paper's."""
    return list(_departures([experiment], setups.get(experiment["dataset"], {})))


def departures_table(results: Results, setups: Setups) -> TextTable:
    rows = [
        (results.name(name), *departure)
        for name in results.datasets
        for departure in departures(_as_run(results, name), setups)
    ]
    titles = ["Data", "Setting", "Here", "In the paper"]
    return TextTable("", titles, list(map(list, dict.fromkeys(rows))), labels=4)


def scale(results: Results, setups: Setups) -> str:
    """How these experiments compare with their paper's, in a few words."""
    experiments = [results.study["experiments"][name] for name in results.datasets]
    theirs = [(own, setups[own["dataset"]]) for own in experiments if own["dataset"] in setups]
    is_smaller = any(_is_smaller(*pair) for pair in theirs)
    departs = any(departures(own, setups) for own in experiments)
    return COMMON.text("scale", bool(theirs), is_smaller, departs, results.study["seeds"])


def _is_smaller(ours: dict[str, Any], paper: dict[str, Any]) -> bool:
    least_epochs = paper.get("training", {}).get("epochs", 0)
    return bool(ours["max_rows"]) or ours["training"]["epochs"] < least_epochs


def _departures(
    ours: list[dict[str, Any]], paper: dict[str, Any], prefix: str = ""
) -> Iterator[Departure]:
    """`ours` has the keys of each variant that was run."""
    for key, theirs in paper.items():
        if not isinstance(theirs, dict):
            own = [variant.get(key) for variant in ours]
            if any(value != theirs for value in own):
                unset = "all" if key in LIMITS else "not set"
                words = " or ".join(dict.fromkeys(_word(value, unset) for value in own))
                yield prefix + key.replace("_", " "), words, _word(theirs, unset)
        else:
            inner = [variant[key] or {} for variant in ours if key in variant]
            sweeps = [one for own in inner for one in (own if isinstance(own, list) else [own])]
            yield from _departures(sweeps, theirs, f"{key}: ")


def _as_run(results: Results, experiment: str) -> dict[str, Any]:
    """An experiment's keys with what they leave unsaid: the seeds, and every method's settings."""
    settings: dict[str, list[dict[str, Any]]] = {}
    for record in results.of([experiment]).records:
        if not record.get("ablation"):
            settings.setdefault(record["method"], []).append(record.get("settings", {}))
    unsaid = {"study": {"seeds": results.study["seeds"]}, "settings": settings}
    return results.study["experiments"][experiment] | unsaid


def _word(value: Any, unset: str) -> str:
    if value is None:
        return unset
    if isinstance(value, list):
        return ", ".join(_word(one, unset) for one in value)
    return f"{value:g}" if isinstance(value, float) else str(value).lower()

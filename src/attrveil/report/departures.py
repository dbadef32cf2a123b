"""Where a study's setup is not its paper's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from attrveil.report.results import Results
from attrveil.report.text_table import TextTable
from attrveil.report.wording import COMMON

Setups = dict[str, dict[str, Any]]  # by dataset: an experiment's keys as its paper has them
LIMITS = ("max_rows", "identities")  # left unset, these take all the data
# The keys that set how large a study is. A departure in any other is a reading of the paper.
SCALE = {*LIMITS, "image_size", "embedding", "hidden", "epochs", "components", "seeds"}
SCALE |= {"latent", "stream", "pretraining", "probe_epochs"}


class Departure(NamedTuple):
    setting: str
    ours: str
    papers: str
    is_of_scale: bool


def departures(experiment: dict[str, Any], setups: Setups) -> list[Departure]:
    """Each key in which an experiment's config is not the paper's."""
    setup = setups.get(experiment["dataset"])
    given = experiment | {"embedding": (experiment.get("embedding") or {}).get("model")}
    return list(_departures([given], {"embedding": None} | setup)) if setup else []


def departures_table(results: Results, setups: Setups) -> TextTable:
    rows = [
        (results.name(name), *departure[:3])
        for name in results.datasets
        for departure in departures(_as_run(results, name), setups)
    ]
    titles = ["Data", "Setting", "Here", "In the paper"]
    return TextTable("", titles, list(map(list, dict.fromkeys(rows))), labels=4)


def scale(results: Results, setups: Setups) -> str:
    """How these experiments compare with their paper's, in a few words."""
    experiments = [results.study["experiments"][name] for name in results.datasets]
    found = [one for own in experiments for one in departures(own, setups)]
    has_setup = any(own["dataset"] in setups for own in experiments)
    is_smaller = any(one.is_of_scale for one in found)
    return COMMON.text("scale", has_setup, is_smaller, bool(found), results.seed_words)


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
                name = prefix + key.replace("_", " ")
                yield Departure(name, words, _word(theirs, unset), key in SCALE)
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
    unsaid = {"study": {"seeds": int(results.seeds[experiment])}, "settings": settings}
    return results.study["experiments"][experiment] | unsaid


def _word(value: Any, unset: str) -> str:
    if value is None:
        return unset
    if isinstance(value, list):
        return ", ".join(_word(one, unset) for one in value)
    return f"{value:g}" if isinstance(value, float) else str(value).lower()

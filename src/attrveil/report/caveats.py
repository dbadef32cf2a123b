"""What a reader must know before relying on a report's figures."""

from collections.abc import Iterator
from typing import Any

from attrveil.report.results import Results, listed, method_name
from attrveil.report.verdicts import NEAR

TROUBLE = {"collapsed": "collapsed to a constant"}  # any other status is plain by itself


def caveats(results: Results) -> list[str]:
    found = [caveat for name in results.datasets for caveat in _of_experiment(results, name)]
    for status, runs in results.rows.groupby("status"):
        if status != "ok":
            methods, fate = listed(map(method_name, runs["method"])), TROUBLE.get(status, status)
            found.append(
                f"Some runs of {methods} {fate}. The tables mark them, and those that have figures "
                "count in every mean."
            )
    means = results.means[~results.means["finite"]]  # no paper names an adversary for the others
    lost = means[means["own_adversary_accuracy"] < means["majority_accuracy"] - NEAR]
    if len(lost):
        found.append(
            f"At some settings, the own adversary of {listed(map(method_name, lost['method']))} "
            f"does worse than a constant guess, by more than {NEAR:g}. It is untrained, overfitted "
            "or outplayed, so its figures, and the theorems that use them, overstate the "
            "protection."
        )
    if (results.rows["release"] == "sample").any():
        found.append(
            "The fresh attack learns from one sample of each row's random latent. An attacker who "
            "has the encoder can learn from many, and read more. Several samples of the same row "
            "average out to its mean, and then leak as that does."
        )
    if (results.rows["method"] == "match").any():
        found.append(
            "match needs each person's attribute when it is applied, and a whole batch of people. "
            "The other methods need neither, so they solve a harder problem."
        )
    if (results.rows["method"].eq("channel") & results.rows["dataset"].eq("adult")).any():
        found.append(
            "channel's recipe was developed with Adult's test results in view, so its Adult "
            "figures may lean slightly high."
        )
    return list(dict.fromkeys(found))


def has_own_training(run: Any) -> bool:
    """Whether a record, or a row of means, changes its experiment's `training`."""
    return any(word.startswith("training.") for word in run["setting"].split())


def _of_experiment(results: Results, name: str) -> Iterator[str]:
    experiment, data = results.study["experiments"][name], results.datasets[name]
    subject, own = results.subject(name), results.of([name])
    yield from data["notes"]
    if experiment["max_rows"]:
        yield f"{subject} is scaled down to {experiment['max_rows']} rows a split."
    if (embedding := experiment.get("embedding")) and "embedding" in data["digests"]:
        yield (
            f"{subject} are the output of {data['digests']['embedding']}, frozen, on images of "
            f"{embedding['size']} × {embedding['size']}. The papers have no such experiment."
        )
    if tuned := [method_name(run["method"]) for run in own.records if has_own_training(run)]:
        yield f"{subject}: some runs of {listed(tuned)} have training settings of their own."
    if hasty := [method_name(run["method"]) for run in own.records if run.get("probes_cut_short")]:
        yield (
            f"{subject}: some probes of {listed(hasty)} reached their last epoch before they "
            "converged, and may understate the leak."
        )

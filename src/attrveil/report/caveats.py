"""What a reader must know before relying on a report's figures."""

from attrveil.report.results import Results
from attrveil.report.significance import NEAR
from attrveil.report.wording import Wording

WORDS = Wording("report/templates/caveats.jinja")


def caveats(results: Results) -> list[str]:
    found = []
    for name, data in results.datasets.items():
        runs = results.of([name]).records
        found += data["notes"] + WORDS.parts(
            "of_experiment",
            subject=results.subject(name),
            config=results.study["experiments"][name],
            model=data["digests"].get("embedding"),
            own_training=[run for run in runs if run.get("own_training")],
            cut_short=[run for run in runs if run.get("probes_cut_short")],
        )
    rows = results.rows
    means = results.means[~results.means["finite"]]  # no paper names an adversary for the others
    shortfall = means["validation_probe_task_accuracy"] - means["validation_task_accuracy"]
    found += WORDS.parts(
        "of_study",
        troubled=rows[rows["status"] != "ok"].groupby("status")["method"],
        outplayed=means[means["own_adversary_accuracy"] < means["majority_accuracy"] - NEAR],
        handicapped=means[shortfall > NEAR],
        near=NEAR,
        has_samples=(rows["release"] == "sample").any(),
        has_match=(rows["method"] == "match").any(),
        has_channel_on_adult=((rows["method"] == "channel") & (rows["dataset"] == "adult")).any(),
    )
    return list(dict.fromkeys(found))

"""What one experiment's results say of the focal paper, in plain words."""

from attrveil.papers.focal.claims import (
    at_equal_weights,
    beyond_floor,
    hides,
    wins,
    worse_than_none,
)
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL
from attrveil.report.chapter import Finding, unprotected
from attrveil.report.results import listed, method_name
from attrveil.report.tables import ceiling, number
from attrveil.report.verdicts import leaks_more, task_and_leak_gaps

HIDING = {
    True: "reveals little more of the class than its prediction does",
    False: "does not hide the class",
    None: "is not shown to hide the class",
}
HELPING = {True: "improves on", False: "is no clear gain over", None: "is not shown to improve on"}
OUTCOMES = {
    True: " It beats {}.",
    False: " It does not beat {}.",
    None: " Against {}, the test is inconclusive.",
}
BEYOND_GIVEN = " The proof leaves out what is declared as given, such as that prediction."


def findings(experiment: FocalExperiment) -> list[Finding]:
    found = (find(experiment) for find in (_hiding, _sanitiser, _rivals, _channel, _match))
    # The title is needed only to tell several experiments apart.
    title = experiment.results.title(experiment.name)
    prefix = f"{title}. " if len(experiment.results.datasets) > 1 else ""
    return [Finding(prefix + claim, evidence) for claim, evidence in found if evidence]


def _hiding(experiment: FocalExperiment) -> Finding:
    rows = experiment.tuned(FOCAL)
    said = "; its ".join(f"{row['release']} {HIDING[hides(experiment, row)]}" for row in rows)
    attacks = " ".join(
        f"From the {row['release']}, a fresh attack reads it for {row['attack_accuracy']:.1%} of "
        f"rows, where the prediction alone gives {row['task_only_accuracy']:.1%}."
        + (f" {beyond_floor(experiment, row)}" if hides(experiment, row) is None else "")
        for row in rows
    )
    probes = [
        f"The {row['release']} has task accuracy {row['task_accuracy']:.1%}, and the paper's "
        f"normal probe reads it for {row['own_adversary_accuracy']:.1%}."
        for row in rows
    ]
    evidence = [attacks, *probes, *worse_than_none(experiment)] if rows else []
    return Finding(f"Focal entropy gives a random latent. Its {said}.", evidence)


def _sanitiser(experiment: FocalExperiment) -> Finding:
    focal = experiment.comparison.chosen.get(FOCAL)
    without = None if focal is None else experiment.unsanitised(focal["release"])
    if focal is None or without is None:
        return Finding("", [])
    task, attack = task_and_leak_gaps(experiment.results, focal, without)
    claim = (
        f"Its sanitiser {HELPING[wins(experiment, focal, without)]} the same network tuned "
        "without one."
    )
    if focal["release"] == "sample" and not leaks_more(experiment.results, without, focal):
        claim += " It is not shown to hide more than the sample's noise does alone."
    evidence = (
        f"With no sanitiser, the attack on the {focal['release']} gets "
        f"{without['attack_accuracy']:.1%}. With each at its own chosen weights, the sanitiser "
        f"changes task accuracy by {task} and the attack's by {attack}."
    )
    return Finding(claim, [evidence + at_equal_weights(experiment, focal["release"])])


def _rivals(experiment: FocalExperiment) -> Finding:
    comparison, rivals = experiment.comparison, experiment.rivals
    if FOCAL not in comparison.chosen or not rivals:
        return Finding("", [])
    focal = comparison.chosen[FOCAL]
    answers = [wins(experiment, focal, rival) for rival in rivals]
    evidence = (
        f"Its {focal['release']} has task accuracy {focal['task_accuracy']:.1%}, where a constant "
        f"guess has {comparison.constant:.1%}."
    )
    if not all(answers):
        evidence += " To beat one is to be better in task or leak, and comparable in the other."
    for answer, sentence in OUTCOMES.items():
        pairs = zip(rivals, answers, strict=True)
        if met := [method_name(rival["method"]) for rival, own in pairs if own is answer]:
            evidence += sentence.format(listed(met))
    if useless := [row for row in rivals if not comparison.is_of_use(row["task_accuracy"])]:
        names = listed(method_name(row["method"]) for row in useless)
        evidence += f" Our {names} hardly beat that guess, so a win there says little."
    claim = f"It is shown to beat {answers.count(True)} of {len(rivals)} uncertified baselines."
    return Finding(claim, [evidence])


def _match(experiment: FocalExperiment) -> Finding:
    evidence = [
        f"It has task accuracy {row['task_accuracy']:.1%}. The fresh attack reads the "
        f"hidden class for {row['attack_accuracy']:.1%} of test rows, where the prediction alone "
        f"gives {row['task_only_accuracy']:.1%}."
        + ("" if row["guarantee"] == "exact" else BEYOND_GIVEN)
        for _, row in experiment.means.dropna(subset="guarantee").iterrows()
    ]
    return Finding("match has a proof, but needs the hidden class when it is applied.", evidence)


def _channel(experiment: FocalExperiment) -> Finding:
    channel = experiment.means[experiment.means["method"] == "channel"].dropna(
        subset="task_accuracy"
    )
    evidence = [
        f"It has task accuracy {row['task_accuracy']:.1%} and AUC {number(row['task_auc'])}. "
        f"{unprotected(row)}With 95% confidence, no attacker who sees only its release is more "
        "accurate than "
        f"{float(ceiling(row['certified_accuracy'])):.1%}. That is not blindness: the attack's "
        f"advantage for the most exposed class is {number(row['attack_advantage'], 2)}."
        for _, row in channel.head(1).iterrows()
    ]
    return Finding("channel's release is certified.", evidence)

"""What one experiment's results say of the focal paper, in plain words."""

import pandas as pd

from attrveil.core.formatting import ceiling, number
from attrveil.papers.focal.claims import (
    at_equal_weights,
    beyond_floor,
    hides,
    wins,
    worse_than_none,
)
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report.chapter import Finding, unprotected
from attrveil.report.comparison import BEATING
from attrveil.report.results import listed, method_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.verdicts import beats, leaks_more, task_and_leak_gaps

RELEASES = {"mean": "noiseless release (its latent's mean)", "sample": "noisy release (a sample)"}
HIDING = {
    True: "reveals little more of the {} than its prediction does",
    False: "does not hide the {}",
    None: "is not shown to hide the {}",
}
HELPING = {True: "improves on", False: "is no clear gain over", None: "is not shown to improve on"}
OUTCOMES = {
    True: " It beats {}.",
    False: " It does not beat {}.",
    None: " Against {}, the test is inconclusive.",
}
TO_BEAT = "To beat a rival is to be better in task or leak, and comparable in the other."
NEVER_SEE_THE_TARGET = ("ml-vae", "szabo", "cycle-vae", "drnet", "lord", "d2ae")
BEYOND_GIVEN = " The proof leaves out what is declared as given, such as that prediction."


def findings(experiment: FocalExperiment) -> list[Finding]:
    finders = (_hiding, _sanitiser, _rivals, _rounding, _channel, _match)
    found = (find(experiment) for find in finders)
    # The title is needed only to tell several experiments apart.
    title = experiment.results.title(experiment.name)
    prefix = f"{title}. " if len(experiment.results.datasets) > 1 else ""
    return [Finding(prefix + claim, evidence) for claim, evidence in found if evidence]


def _hiding(experiment: FocalExperiment) -> Finding:
    if not (rows := experiment.tuned(FOCAL)):
        return Finding("", [])
    hidden = experiment.config["sensitive"].replace("_", " ")
    said = ". Its ".join(
        f"{RELEASES[row['release']]} {HIDING[hides(experiment, row)].format(hidden)}"
        for row in rows
    )
    attacks = [
        f"From the {row['release']}, a fresh attack reads it for {row['attack_accuracy']:.1%} of "
        f"rows, where the prediction alone gives {row['task_only_accuracy']:.1%}."
        for row in rows
    ]
    attacks += [
        f"No protection gives {row['attack_accuracy']:.1%}, and guessing "
        f"{row['majority_accuracy']:.1%}."
        for row in experiment.tuned(USUAL_BASELINE)
    ]
    details = [
        f"The {row['release']} has task accuracy {row['task_accuracy']:.1%}, and the paper's "
        f"normal probe reads it for {row['own_adversary_accuracy']:.1%}. "
        f"{beyond_floor(experiment, row)}"
        for row in rows
    ]
    evidence = [" ".join(attacks), *details, *worse_than_none(experiment)]
    return Finding(f"Focal entropy's {said}.", evidence)


def _sanitiser(experiment: FocalExperiment) -> Finding:
    focal = experiment.comparison.chosen.get(FOCAL)
    without = None if focal is None else experiment.unsanitised(focal["release"])
    if focal is None or without is None:
        return Finding("", [])
    task, attack = task_and_leak_gaps(experiment.results, focal, without)
    claim = (
        f"Its adversarial loss, the sanitiser, {HELPING[wins(experiment, focal, without)]} the "
        "same network tuned without one."
    )
    if focal["release"] == "sample" and not leaks_more(experiment.results, without, focal):
        claim += " It is not shown to hide more than the sample's noise does alone."
    are_equal = experiment.have_equal_weights(focal, without)
    evidence = (
        f"With no sanitiser, the attack on the {focal['release']} gets "
        f"{without['attack_accuracy']:.1%}. With {'equal' if are_equal else 'their own chosen'} "
        f"weights, the sanitiser changes task accuracy by {task} and the attack's by {attack}."
    )
    return Finding(claim, [evidence + at_equal_weights(experiment, focal, without)])


def _rivals(experiment: FocalExperiment) -> Finding:
    comparison = experiment.comparison
    if (focal := comparison.chosen.get(FOCAL)) is None:
        return Finding("", [])
    plain = comparison.tuned(PLAIN, focal["release"])
    if not (rivals := [*([] if plain is None else [plain]), *experiment.rivals]):
        return Finding("", [])
    answers = [wins(experiment, focal, rival) for rival in rivals]
    claim = f"It is shown to beat {answers.count(True)} of {len(rivals)} rivals."
    if plain is not None:
        claim += f" It {BEATING[answers[0]]} plain entropy, which the paper sets out to improve on."
    evidence = (
        f"Its {focal['release']} has task accuracy {focal['task_accuracy']:.1%}, where a constant "
        f"guess has {comparison.constant:.1%}."
    )
    for answer, sentence in OUTCOMES.items():
        pairs = zip(rivals, answers, strict=True)
        if met := [rival for rival, own in pairs if own is answer]:
            evidence += sentence.format(_names(met))
    if useless := [row for row in rivals if not comparison.is_of_use(row["task_accuracy"])]:
        evidence += f" No win counts over {_names(useless)}, as ours hardly beat that guess."
    if blind := [row for row in rivals if row["method"] in NEVER_SEE_THE_TARGET]:
        evidence += (
            f" Unlike it, {len(blind)} of the rivals learn their release without the target."
        )
    return Finding(claim, [evidence, TO_BEAT])


def _names(rows: list[pd.Series]) -> str:
    return listed(method_name(row["method"]) for row in rows)


def _rounding(experiment: FocalExperiment) -> Finding:
    focal, rounded = experiment.comparison.chosen.get(FOCAL), experiment.rounded
    if focal is None or rounded is None:
        return Finding("", [])
    claim = (
        f"It {BEATING[beats(experiment.results, focal, rounded)]} the unprotected network's "
        f"release, merely rounded to {rounded['codes']:.0f} codes."
    )
    evidence = (
        f"That has task accuracy {rounded['task_accuracy']:.1%} and an attack of "
        f"{rounded['attack_accuracy']:.1%}, against {focal['task_accuracy']:.1%} and "
        f"{focal['attack_accuracy']:.1%} for its {focal['release']}. The codes also have a "
        "certificate: with 95% confidence, no attacker who sees only them is more accurate than "
        f"{float(ceiling(rounded['certified_accuracy'])):.1%}."
    )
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

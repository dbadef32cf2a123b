"""What one experiment's results say of the focal paper, in plain words."""

from attrveil.papers.focal.claims import hides, worse_than_none
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL
from attrveil.report.chapter import Finding
from attrveil.report.tables import ceiling, number
from attrveil.report.verdicts import gap, signed

HIDING = {
    True: "reveals little more of the class than its prediction does",
    False: "does not hide the class",
    None: "is not shown to hide it, as the seeds cannot tell how much it adds to its prediction",
}


def findings(experiment: FocalExperiment) -> list[Finding]:
    found = _claims(experiment), _channel(experiment), _match(experiment)
    return [finding for finding in found if finding.evidence]


def _claims(experiment: FocalExperiment) -> Finding:
    rows, evidence = experiment.tuned(FOCAL), []
    for row in rows:
        evidence.append(
            f"The {row['release']} of {row['label']} has task accuracy {row['task_accuracy']:.1%}. "
            f"The paper's normal probe reads the hidden class for "
            f"{row['own_adversary_accuracy']:.1%} of test rows and the fresh attack for "
            f"{row['attack_accuracy']:.1%}, where the prediction alone gives "
            f"{row['task_only_accuracy']:.1%}."
        )
        if (without := experiment.unsanitised(row["release"])) is not None:
            task, attack = (
                signed(gap(experiment.results, row, without, measure))
                for measure in ("task_accuracy", "attack_accuracy")
            )
            evidence[-1] += (
                f" Against the same VAE with no sanitiser, that is {task} in task accuracy and "
                f"{attack} in the attack's."
            )
    constant = experiment.results.datasets[experiment.name]["constant_accuracy"]
    evidence += [
        f"A constant guess has task accuracy {constant:.1%}.",
        *worse_than_none(experiment),
    ]
    said = "; its ".join(f"{row['release']} {HIDING[hides(experiment, row)]}" for row in rows)
    claim = f"{experiment.results.title(experiment.name)}: focal entropy's {said}."
    return Finding(claim, evidence if rows else [])


def _match(experiment: FocalExperiment) -> Finding:
    evidence = [
        f"{row['label']}: task accuracy {row['task_accuracy']:.1%}. The fresh attack reads the "
        f"hidden class for {row['attack_accuracy']:.1%} of test rows, where the prediction alone "
        f"gives {row['task_only_accuracy']:.1%}. Its guarantee is {row['guarantee']}."
        for _, row in experiment.means.dropna(subset="guarantee").iterrows()
    ]
    title = experiment.results.title(experiment.name)
    return Finding(
        f"{title}: match has a proof, but needs the hidden class when applied.", evidence
    )


def _channel(experiment: FocalExperiment) -> Finding:
    channel = experiment.means[experiment.means["method"] == "channel"].dropna(
        subset="task_accuracy"
    )
    evidence = [
        f"Task accuracy {row['task_accuracy']:.1%}, while with 95% confidence no attacker who sees "
        f"one release alone has an accuracy above {ceiling(row['certified_accuracy'])}. The "
        f"task-only floor is {row['task_only_accuracy']:.3f}. A low accuracy does not make the "
        "attacker blind: its advantage in telling the most exposed class from the rest is "
        f"{number(row['attack_advantage'], 2)}."
        for _, row in channel.head(1).iterrows()
    ]
    return Finding(
        f"{experiment.results.title(experiment.name)}: channel's release is certified.", evidence
    )

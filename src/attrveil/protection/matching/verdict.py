"""What a release of `match` guarantees and keeps, in plain words."""

from collections.abc import Iterator

from attrveil.inputs.labels import CUT
from attrveil.inputs.wording import listed
from attrveil.protection.matching.classes import small_classes_sentence
from attrveil.protection.outcome import Faithfulness, Leak, Outcome, Verdict
from attrveil.protection.wording import interval

LEAST_LIKENESS = 0.2


def guarantee(outcome: Outcome) -> Iterator[str]:
    names = listed([leak.sensitive for leak in outcome.attributes])
    if len(outcome.attributes) > 1:
        names += " and their combinations"
    if outcome.given:
        claim = (
            f"the release adds nothing to what {listed(outcome.given)} already reveals of {names}. "
            "Among people who share that, every attacker's advantage is 0"
        )
    else:
        claim = f"the release says nothing of {names}. Every attacker's advantage is 0"
    other = "other " if outcome.given else ""
    yield (
        f"Exact guarantee: {claim}. This is proved, and rests on no sample. It assumes that each "
        "person is released once, that their class is given rightly to apply, that the key stays "
        f"secret, and that the attacker knows nothing of a person's {other}true columns, whether "
        "from elsewhere or from their place or id in the file. It hides no other attribute, and is "
        "not anonymisation."
    )
    if any(CUT.fullmatch(name) for name in outcome.given or ()):
        yield "A cut covers only a person's side of it, and not one who knows the exact number."
    for leak in outcome.attributes:
        yield _attacked(leak, bool(outcome.given))


def with_faithfulness(lines: list[str], outcome: Outcome, found: Faithfulness) -> Verdict:
    sentence = (
        f"The stand-ins have a likeness of {found.likeness:.2f} to the true rows, where 1 is the "
        "same and 0 is anyone's."
    )
    if len(found.column_likeness) > 1:
        worst = min(found.column_likeness, key=lambda column: column.likeness)
        sentence += f" It is least for '{worst.column}' ({worst.likeness:.2f})."
    if found.use_kept is not None:
        sentence += f" They keep {found.use_kept:.0%} of the AUC over chance on made-up tasks."
    narrowest = min(found.column_likeness, key=lambda column: column.spread)
    lines = [
        *lines,
        sentence,
        "A released row is a stand-in, and no fact about its person. Stand-ins are typical rows: "
        "rare values and extremes go missing, and relations between columns look stronger. Counts, "
        f"variances and correlations from the release are therefore biased. '{narrowest.column}' "
        f"keeps {narrowest.spread:.0%} of its spread.",
    ]
    lines += filter(None, map(_side_knowledge, outcome.attributes))
    if found.small_classes:
        lines.append(small_classes_sentence(found.small_classes))
    useful = found.likeness >= LEAST_LIKENESS
    if not useful:
        lines.insert(
            0,
            "The stand-ins are hardly like the true rows, so no encoder was saved. The classes may "
            "be too small, or the columns may say little but the attribute.",
        )
    return Verdict(lines, met=None, useful=useful)


def _attacked(leak: Leak, given: bool) -> str:
    attack, name = leak.assessment.attack, f"'{leak.sensitive}'"
    if not leak.has_advantage:
        line = (
            f"As a check, the attack named {name} for {interval(attack.attack_accuracy, '.1%')} "
            "of people"
        )
        if leak.before:
            line += (
                f", against {leak.before.assessment.attack.attack_accuracy.value:.1%} unprotected"
            )
        return (
            f"{line}. Always guessing the largest class gives "
            f"{leak.assessment.floors.majority_accuracy:.1%}."
        )
    overall = interval(leak.advantage, ".2f")
    if given and attack.attack_advantage_given:
        line = (
            f"As a check, the attack on {name} reached "
            f"{interval(attack.attack_advantage_given, '.2f')} among people who share what is "
            f"given. Among all people it reached {overall}, from the given columns themselves"
        )
    else:
        line = f"As a check, the attack on {name} reached {overall}"
    if leak.before and leak.before.has_advantage:
        line += f", against {leak.before.advantage.value:.2f} on the unprotected columns"
    return f"{line}."


def _side_knowledge(leak: Leak) -> str | None:
    if not leak.side_knowledge:
        return None
    worst = leak.side_knowledge[0]
    if worst.with_release.low <= worst.alone.value:  # the gain may be chance
        return None
    return (
        f"Side knowledge is not covered. An attacker who knows the true '{worst.column}' has an "
        f"advantage of {worst.alone.value:z.2f} on '{leak.sensitive}' without the stand-ins, and "
        f"of at least {worst.with_release.value:z.2f} with them. Declare what an attacker knows "
        "with --given."
    )

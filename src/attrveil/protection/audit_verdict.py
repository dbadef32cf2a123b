"""What an attack on a table means, in plain words. A failed attack is never called safe."""

from collections.abc import Iterator

from attrveil.inputs.roles import Roles
from attrveil.inputs.wording import listed, option
from attrveil.protection.examination.dropping import MOST_DROPS
from attrveil.protection.examination.exposure import FEWEST_SEEN
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.fitting import MOST_ATTACKED_ROWS
from attrveil.protection.outcome import ClassLeak, Drop, Finding, Leak, Outcome, Verdict
from attrveil.protection.wording import about, interval, source, telling

SIZES = {"severe": 0.5, "large": 0.2, "moderate": 0.05, "small": -1}  # by the least advantage
UNSURE = 0.2  # without a budget, rows that cannot rule out this advantage are too few
BARELY = 0.01  # the lower limit of an advantage that may well be a false alarm
LISTED = 3


def of_audit(outcome: Outcome, roles: Roles) -> Verdict:
    leaks, budget = outcome.attributes, outcome.max_advantage
    unexamined = outcome.unexamined_columns or []
    found = finding(leaks, budget, bool(unexamined), outcome.people_repeat)
    lines = []
    for leak in sorted(leaks, key=lambda leak: not leak.is_read):
        subject = "the other columns"
        if {ROW_ORDER, outcome.id} & {column.column for column in leak.columns or ()}:
            subject = "this file"
        lines += [headline(leak, subject, outcome.people), *details(leak, outcome.id)]
    if unexamined:
        lines.append(f"Not examined in full, and perhaps revealing: {listed(unexamined)}.")
    lines += outcome.caveats
    if budget is not None:
        lines.append(_about_budget(outcome, budget, found))
    advice = [line for leak in leaks for line in _advice(leak, roles, outcome.id)]
    if unexamined:
        advice.append("Remove what was not examined before you share the file. --drop skips it.")
    if found is Finding.TOO_FEW_ROWS or any(leak.too_few_rows for leak in leaks):
        advice.append(
            "Audit more rows. If only some classes are small, --pool counts them as one, and then "
            "shows nothing about each by itself."
        )
    met = None if budget is None else found is Finding.WITHIN_BUDGET
    return Verdict(lines, met, found, advice)


def finding(
    leaks: list[Leak], budget: float | None, unexamined: bool, people_repeat: bool
) -> Finding:
    """With a budget, a leak counts only if it exceeds that, and every class must be within it."""
    classes = [one for leak in leaks for one in leak.classes or ()]
    if any(leak.is_read for leak in leaks) if budget is None else _over(classes, budget):
        return Finding.LEAKS
    if people_repeat:
        return Finding.PEOPLE_REPEAT
    if unexamined:
        return Finding.NOT_EXAMINED
    if _unsure(classes, budget) or any(leak.too_few_rows for leak in leaks):
        return Finding.TOO_FEW_ROWS
    return Finding.NONE_FOUND if budget is None else Finding.WITHIN_BUDGET


def headline(leak: Leak, subject: str, people: int) -> str:
    """How bad the leak is, in people."""
    name, attack, floors = f"'{leak.sensitive}'", leak.assessment.attack, leak.assessment.floors
    if not leak.is_read:
        return f"No attacker read {name} from {subject}. That is no proof of safety."
    size = next(word for word, least in SIZES.items() if leak.advantage.value >= least)
    sentences = [f"{name} can be guessed from {subject}."]
    if leak.exposed_people:
        groups = [f"{about(one.people)} as '{one.group}'" for one in leak.exposure or ()]
        whose = ", ".join(groups[:LISTED]) + (", and others" if groups[LISTED:] else "")
        if len(groups) == 1:
            whose = f"all of them {groups[0].partition(' ')[2]}"
        sentences.append(
            f"About {about(leak.exposed_people)} of the {people:,} people can be identified almost "
            f"surely: {whose}."
        )
    sentences.append(f"Taken over everyone, the leak is {size}.")
    if leak.advantage.low < BARELY and not leak.exposed_people:
        sentences.append("It is barely more than chance can give.")
    if attack.attack_accuracy.low > floors.majority_accuracy:
        sentences.append(
            f"An attacker is right for {attack.attack_accuracy.value * 100:.0f} people in 100, "
            f"and without the data for {floors.majority_accuracy * 100:.0f}."
        )
    else:
        sentences.append(
            f"An attacker who looks for '{attack.exposed_class}' picks out "
            f"{leak.advantage.value * 100:.0f} more of every 100 such people than of 100 others."
        )
    return " ".join(sentences)


def details(leak: Leak, id: str | None) -> Iterator[str]:
    """The figures, and then where the leak is."""
    name, attack, floors = f"'{leak.sensitive}'", leak.assessment.attack, leak.assessment.floors
    guessing = f"always guessing the largest group gives {floors.majority_accuracy:.1%}"
    if floors.task_only_accuracy is not None:
        guessing += f", and guessing from the predicted target {floors.task_only_accuracy:.1%}"
    figures = (
        f"The best attacker is right for {interval(attack.attack_accuracy, '.1%')} of people; "
        f"{guessing}. The advantage is {interval(leak.advantage, '.2f')} in telling "
        f"'{attack.exposed_class}' from the rest, where 0 is blind and 1 is certain."
    )
    if leak.too_few_rows:
        figures += f" There are too few rows to judge {listed(leak.too_few_rows)}."
    yield figures

    sentences, columns = [], {column.column: column for column in leak.columns or ()}
    if leak.determining_columns:
        sources = ", ".join(map(source, leak.determining_columns))
        sentences.append(f"{name} is determined by {sources}.")
    if ROW_ORDER in columns:
        sentences.append(f"The order of the rows gives {name} away.")
    if id in columns:
        sentences.append(f"The id, '{id}', gives {name} away.")
    if columns:
        told = ", ".join(map(telling, list(columns.values())[:LISTED]))
        sentences.append(f"The columns that give away the most by themselves: {told}.")
    elif leak.is_read and leak.columns is not None:
        sentences.append("No column was shown to give it away by itself.")
    rules = [(rule, one.group) for one in leak.exposure or () for rule in one.rules]
    sentences += [
        f"The rule {rule.rule} identifies about {about(rule.people)} people as '{group}'."
        for rule, group in sorted(rules, key=lambda pair: -pair[0].people)[:LISTED]
    ]
    if sentences:
        yield " ".join(sentences)


def _over(classes: list[ClassLeak], budget: float) -> list[ClassLeak]:
    return [c for c in classes if c.attack_advantage.low > 0 and c.attack_advantage.value > budget]


def _unsure(classes: list[ClassLeak], budget: float | None) -> list[ClassLeak]:
    return [c for c in classes if c.attack_advantage.high > (UNSURE if budget is None else budget)]


def _about_budget(outcome: Outcome, budget: float, found: Finding) -> str:
    def groups(pick: list[tuple[Leak, list[ClassLeak]]]) -> str:
        named = [
            f"{listed(c.group for c in own[:10])} of '{leak.sensitive}'"
            for leak, own in pick
            if own
        ]
        return f" for {'; '.join(named)}" if named else ""

    leaks = outcome.attributes
    if found is Finding.LEAKS:
        over = groups([(leak, _over(leak.classes or [], budget)) for leak in leaks])
        return f"The attack exceeded the largest advantage, {budget:g},{over}."
    if found is Finding.TOO_FEW_ROWS:
        unsure = groups([(leak, _unsure(leak.classes or [], budget)) for leak in leaks])
        return f"There are too few rows to say whether the attack stays within {budget:g}{unsure}."
    if found is Finding.PEOPLE_REPEAT:
        return f"As people repeat, the attack is not shown to stay within {budget:g}."
    if found is Finding.NOT_EXAMINED:
        return f"As not all was examined, the attack is not shown to stay within {budget:g}."
    line = f"The attack stayed within {budget:g} for every class. A better attacker might not."
    if any(leak.exposed_people for leak in leaks):
        return f"{line} The budget is an average, and does not protect those who are identified."
    examined = min(outcome.people, sum(filter(None, MOST_ATTACKED_ROWS)))
    unseen = about(FEWEST_SEEN * outcome.people // examined)
    return f"{line} Up to about {unseen} people could be identified without that showing here."


def _advice(leak: Leak, roles: Roles, id: str | None) -> Iterator[str]:
    if not leak.is_read:
        return
    name, steps = f"'{leak.sensitive}'", leak.dropping or []
    options = [option("--sensitive", label.name) for label in roles.sensitive]
    options += [option("--text", column) for column in roles.text]
    to_match = (
        f"`attrveil protect {' '.join(options)}` makes a release by `match`, which provably says "
        f"nothing of {name}."
    )
    if steps and steps[-1].enough and not steps[-1].columns_left:
        yield f"Dropping columns will not help with {name}: none would be left. {to_match}"
    elif steps and steps[-1].enough:
        gone, left = _without_rules(steps, leak), steps[-1].attack_advantage
        effect = f"The attack's advantage on {name} then falls to {interval(left, '.2f')}."
        if left.low <= 0:
            effect = f"The attack then no longer reads {name}."
        yield f"{_actions(gone, id)} {effect} Audit the file again afterwards."
        yield f"To keep what those columns are good for, {to_match}"
    elif 0 < len(steps) < MOST_DROPS:
        yield (
            f"No columns were found whose removal ends the leak of {name}: {_why_not(steps)}. Try "
            f"others with --drop. Or {to_match}"
        )
    else:
        yield f"Dropping columns will not help with {name}: {_why_not(steps)}. {to_match}"


def _without_rules(steps: list[Drop], leak: Leak) -> list[str]:
    """The dropped columns, and one of each short rule that would outlast them."""
    gone = [step.column for step in steps]
    for rule in (rule for one in leak.exposure or () for rule in one.rules):
        if not set(rule.columns) & set(gone):
            gone.append(rule.columns[0])
    return gone


def _why_not(steps: list[Drop]) -> str:
    if not steps:
        return "the leak is spread over many"
    left = steps[-1].attack_advantage.value
    return f"without the worst {len(steps)}, the advantage is still {left:.2f}"


def _actions(gone: list[str], id: str | None) -> str:
    columns = [column for column in gone if column not in (ROW_ORDER, id)]
    actions = [f"Remove {listed(columns)}."] if columns else []
    if ROW_ORDER in gone:
        actions.append("Shuffle the rows.")
    if id in gone:
        actions.append(f"Remove '{id}', or replace it with random ids.")
    return " ".join(actions)

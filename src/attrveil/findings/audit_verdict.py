"""What an attack on a table means. A failed attack is never called safe."""

from collections.abc import Iterator

from attrveil.findings.outcome import (
    MOST_DROPS,
    ROW_ORDER,
    ClassLeak,
    Finding,
    Leak,
    Outcome,
    Verdict,
)
from attrveil.inputs.roles import Roles
from attrveil.notices import CAVEATS, Notice, among, notice

SIZES = {"severe": 0.5, "large": 0.2, "moderate": 0.05, "small": -1}  # by the least advantage
UNSURE = 0.2  # without a budget, rows that cannot rule out this advantage are too few
BARELY = 0.01  # the lower limit of an advantage that may well be a false alarm
LISTED = 3


def of_audit(outcome: Outcome, roles: Roles, unseen: int) -> Verdict:
    """Up to `unseen` people could be identified without the audit finding them."""
    leaks, budget = outcome.attributes, outcome.max_advantage
    found, said = _finding(outcome), list[Notice]()
    for leak in sorted(leaks, key=lambda leak: not leak.is_read):
        in_the_file = {ROW_ORDER, outcome.id} & {column.column for column in leak.columns or ()}
        said += of_attack(leak, "file" if in_the_file else "columns", outcome)
    if unexamined := outcome.unexamined_columns:
        said.append(notice("not_examined", *unexamined))
    if roles.drop:
        said.append(notice("dropped", *roles.drop))
    said += among(outcome.notices, *CAVEATS)
    if budget is not None:
        pick = _over if found is Finding.LEAKS else _unsure
        groups = {leak.sensitive: [one.group for one in pick(leak, budget)] for leak in leaks}
        exposed = any(leak.exposed_people for leak in leaks)
        people = {"groups": groups, "exposed": exposed, "unseen": unseen}
        said.append(notice("audit_budget", budget=budget, finding=found, **people))
    said += (advice for leak in leaks if leak.is_read for advice in _advice(leak, roles, outcome))
    if unexamined:
        said.append(notice("remove_unexamined"))
    if found is Finding.TOO_FEW_ROWS or any(leak.too_few_rows for leak in leaks):
        said.append(notice("audit_more_rows"))
    return Verdict(said, None if budget is None else found is Finding.WITHIN_BUDGET, found)


def of_attack(leak: Leak, subject: str, outcome: Outcome) -> Iterator[Notice]:
    """How bad the leak is in people, then its figures, and then where it is."""
    name, attack, floors = leak.sensitive, leak.assessment.attack, leak.assessment.floors
    figures = {
        "accuracy": attack.attack_accuracy,
        "advantage": leak.advantage,
        "majority": floors.majority_accuracy,
        "group": attack.exposed_class,
    }
    if leak.is_read:
        yield notice(
            "attribute_read",
            name,
            subject=subject,
            size=next(word for word, least in SIZES.items() if leak.advantage.value >= least),
            exposed=[(one.group, one.people) for one in leak.exposure or ()],
            people=outcome.people,
            barely=leak.advantage.low < BARELY and not leak.exposed_people,
            **figures,
        )
    else:
        yield notice("attribute_not_read", name, subject=subject)
    floor = floors.task_only_accuracy
    yield notice("attack_figures", name, floor=floor, too_few=leak.too_few_rows, **figures)
    rules = [(r.people, r.rule, one.group) for one in leak.exposure or () for r in one.rules]
    if leak.columns is not None and (leak.columns or leak.is_read):
        columns = [column.as_dict() for column in leak.columns or ()]
        rules = sorted(rules, key=lambda rule: -rule[0])[:LISTED]
        yield notice(
            "leak_sources", name, found=columns, rules=rules, id=outcome.id, order=ROW_ORDER
        )


def class_finding(one: ClassLeak, leak: Leak) -> Finding:
    if one.attack_advantage.low > 0:
        return Finding.LEAKS
    is_unsure = one.group in leak.too_few_rows or one in _unsure(leak, None)
    return Finding.TOO_FEW_ROWS if is_unsure else Finding.NONE_FOUND


def _finding(outcome: Outcome) -> Finding:
    """With a budget, a leak counts only if it exceeds that, and every class must be within it."""
    leaks, budget = outcome.attributes, outcome.max_advantage
    if any(leak.is_read if budget is None else _over(leak, budget) for leak in leaks):
        return Finding.LEAKS
    if outcome.people_repeat:
        return Finding.PEOPLE_REPEAT
    if outcome.unexamined_columns:
        return Finding.NOT_EXAMINED
    if any(leak.too_few_rows or _unsure(leak, budget) for leak in leaks):
        return Finding.TOO_FEW_ROWS
    return Finding.NONE_FOUND if budget is None else Finding.WITHIN_BUDGET


def _over(leak: Leak, budget: float) -> list[ClassLeak]:
    read = (one for one in leak.classes or () if one.attack_advantage.low > 0)
    return [one for one in read if one.attack_advantage.value > budget]


def _unsure(leak: Leak, budget: float | None) -> list[ClassLeak]:
    allowed = UNSURE if budget is None else budget
    return [one for one in leak.classes or () if one.attack_advantage.high > allowed]


def _advice(leak: Leak, roles: Roles, outcome: Outcome) -> Iterator[Notice]:
    name, steps = leak.sensitive, leak.dropping or []
    left = steps[-1].attack_advantage if steps else None
    if steps and steps[-1].enough and steps[-1].columns_left:
        gone = [step.column for step in steps]
        for rule in (rule for one in leak.exposure or () for rule in one.rules):
            if not set(rule.columns) & set(gone):  # it would outlast the dropped columns
                gone.append(rule.columns[0])
        yield notice("drop_columns", name, gone=gone, left=left, id=outcome.id, order=ROW_ORDER)
    hidden = [label.name for label in roles.sensitive]
    tried, gave_up = [step.as_dict() for step in steps], len(steps) < MOST_DROPS
    options = {"hidden": hidden, "texts": roles.text, "id": outcome.id}
    yield notice("use_match", name, steps=tried, gave_up=gave_up, **options)

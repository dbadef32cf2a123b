"""The page of `audit` and `protect`."""

import math
from collections.abc import Iterator

from attrveil.core.assessment import Record
from attrveil.core.formatting import BLANK, ceiling, number
from attrveil.inputs.caveats import is_about_repeats
from attrveil.protection.audit_verdict import UNSURE
from attrveil.protection.charts import audit_charts, release_charts
from attrveil.protection.fitting import MOST_ATTACKED_ROWS
from attrveil.protection.matching.tables import (
    likeness_table,
    side_knowledge_table,
    small_class_table,
)
from attrveil.protection.outcome import (
    ClassLeak,
    Exposure,
    Finding,
    Leak,
    Outcome,
    TellingColumn,
    Verdict,
)
from attrveil.protection.wording import about, amount
from attrveil.report.rendering import render
from attrveil.report.text_table import RATES, TextTable

MEASURES = {
    "attack_advantage": "Attack's advantage",
    "certified_advantage": "Certified advantage",
    "attack_advantage_given": "Attack's advantage, within a given value",
    "certified_advantage_given": "Certified advantage, within a given value",
    "attack_advantage_given_target": "Attack's advantage, knowing the target",
    "certified_advantage_given_target": "Certified advantage, knowing the target",
    "attack_accuracy": "Attack's accuracy",
    "certified_accuracy": "Certified accuracy",
    "majority_accuracy": "Floor: guessing the largest group",
    "task_only_accuracy": "Floor: guessing from the predicted target",
    "task_accuracy": "Task accuracy",
    "task_majority_accuracy": "Task accuracy of a constant guess",
    "task_auc": "Task AUC",
    "task_error": "Mean absolute error",
    "task_constant_error": "Mean absolute error of a constant guess",
    "task_rms_error": "Root mean squared error",
    "task_constant_rms_error": "Root mean squared error of a constant guess",
    "task_rank_correlation": "Rank correlation with the target",
}


GATE = {
    Finding.LEAKS: "The budget of {:g} is exceeded.",
    Finding.TOO_FEW_ROWS: "The budget of {:g} is not shown to be met: the rows are too few to say.",
    Finding.NOT_EXAMINED: "The budget of {:g} is not shown to be met: not all was examined.",
    Finding.PEOPLE_REPEAT: "The budget of {:g} is not shown to be met: people repeat.",
    Finding.WITHIN_BUDGET: "The attack stayed within the budget of {:g}.",
}


def audit_page(outcome: Outcome, verdict: Verdict) -> str:
    is_release = "method" in outcome.of_method.values
    charts, gate = release_charts if is_release else audit_charts, None
    if not is_release and verdict.finding and outcome.max_advantage is not None:
        gate = GATE[verdict.finding].format(outcome.max_advantage)
        if verdict.met and any(leak.exposed_people for leak in outcome.attributes):
            gate += " That is an average, and does not protect the people who are identified."
    return render(
        "protection/page.html",
        result=outcome.as_dict() | verdict.as_dict(),
        verdict=verdict,
        tone=_tone(outcome, verdict),
        gate=gate,
        plainly=_plainly(outcome),
        charts=[chart for leak in outcome.attributes for chart in charts(leak)],
        sections=[(leak.sensitive, list(_tables(leak, is_release))) for leak in outcome.attributes],
        budgets=_budget_table(outcome),
        kept=_faithfulness_tables(outcome),
    )


def _plainly(outcome: Outcome) -> str | None:
    """A certificate in people."""
    bound = max(leak.certified_advantage or 0 for leak in outcome.attributes)
    if bound in (0, 1) or outcome.absent_classes or any(map(is_about_repeats, outcome.caveats)):
        return None
    return (
        "In plain words: whoever uses the release to look for the members of a group picks out at "
        f"most {math.ceil(round(100 * bound, 6))} more of every 100 members than of 100 others."
    )


def _tone(outcome: Outcome, verdict: Verdict) -> str:
    """The colour of the opening. It is never green, as no result rules out every leak."""
    unproved = [leak for leak in outcome.attributes if leak.budgeted_advantage is None]
    if verdict.finding is Finding.LEAKS or any(leak.is_read for leak in unproved):
        return "alarm"
    settled = (None, Finding.WITHIN_BUDGET, Finding.NONE_FOUND)
    is_sound = verdict.useful and not any(map(is_about_repeats, outcome.caveats))
    return "calm" if verdict.finding in settled and is_sound else "doubt"


def _tables(leak: Leak, is_release: bool) -> Iterator[TextTable]:
    subjects = {
        "Unprotected": leak.before,
        "Release" if is_release else "As it stands": leak,
        "Kept columns": leak.kept_alone,
        "Release and kept": leak.kept_with_release,
    }
    shown = {title: subject for title, subject in subjects.items() if subject}
    rows = [
        [title, *(_cell(one, name) for one in shown.values())] for name, title in MEASURES.items()
    ]
    caption = "On held-out rows. Brackets hold 95% intervals."
    if leak.budgeted_advantage is not None:
        caption += " Certified figures are upper bounds, with 95% confidence unless they are exact."
    yield TextTable(
        caption,
        ["", *shown],
        [row for row in rows if set(row[1:]) != {BLANK}],
    )
    if any(one.rules for one in leak.exposure or ()):
        yield _rule_table(leak.exposure or [])
    if leak.classes and len(leak.classes) > 2:
        yield _class_table(leak.classes, leak.too_few_rows)
    if leak.side_knowledge:
        yield side_knowledge_table(leak.side_knowledge)
    if leak.assessment.number_errors and leak.assessment.number_errors.groups:
        yield _number_group_table(shown)
    if leak.assessment.utility and leak.assessment.utility.groups:
        yield _group_table(shown)
    if columns := (leak.before or leak).columns:
        yield _column_table(columns)


def _faithfulness_tables(outcome: Outcome) -> list[TextTable]:
    found = outcome.faithfulness
    if not found:
        return []
    people = min(outcome.rows["test"], MOST_ATTACKED_ROWS[2] or 0)
    return [
        table for table in (likeness_table(found, people), small_class_table(found)) if table.rows
    ]


def _group_table(shown: dict[str, Leak]) -> TextTable:
    utilities = {title: leak.assessment.utility for title, leak in shown.items()}
    groups_of = {title: utility.groups for title, utility in utilities.items() if utility}
    first = next(iter(groups_of.values()))
    rates = [rate for rate in RATES if rate in first[0].as_dict()]
    titles = [f"{title}: {RATES[rate]}" for rate in rates for title in groups_of]
    rows = []
    for index, group in enumerate(first):
        cells = [_cell(groups[index], rate) for rate in rates for groups in groups_of.values()]
        rows.append([group.group, f"{group.rows:,}", *cells])
    caption = "The task's errors within each group. Protection can move errors between groups."
    return TextTable(caption, ["Group", "Test rows", *titles], rows)


def _number_group_table(shown: dict[str, Leak]) -> TextTable:
    errors = {title: leak.assessment.number_errors for title, leak in shown.items()}
    groups_of = {title: own.groups for title, own in errors.items() if own}
    rows = []
    for groups in zip(*groups_of.values(), strict=True):
        values = [group.as_dict()[name] for name in ("error", "bias") for group in groups]
        cells = [BLANK if value is None else amount(value) for value in values]
        rows.append([groups[0].group, f"{groups[0].rows:,}", *cells])
    return TextTable(
        "The mean absolute error in each group, and the bias: how far the predictions are too high "
        "on average. Groups that truly differ get like predictions, so each gets a bias.",
        ["Group", "Test rows", *(f"{t}: {name}" for name in ("error", "bias") for t in groups_of)],
        rows,
    )


def _rule_table(exposure: list[Exposure]) -> TextTable:
    return TextTable(
        "Short rules that identify people. Each was found on some people and tested on others. "
        "One person may meet several.",
        ["Rule", "Group", "People", "Right", "At least"],
        [
            [r.rule, one.group, about(r.people), f"{r.precision:.1%}", f"{r.precision_low:.1%}"]
            for one in exposure
            for r in one.rules
        ],
        labels=2,
    )


def _class_table(classes: list[ClassLeak], too_small: list[str]) -> TextTable:
    def finding(one: ClassLeak) -> str:
        if one.attack_advantage.low > 0:
            return Finding.LEAKS
        unsure = one.group in too_small or one.attack_advantage.high > UNSURE
        return Finding.TOO_FEW_ROWS if unsure else Finding.NONE_FOUND

    return TextTable(
        "Each group against the rest. The lower limits allow for the number of groups.",
        ["Group", "Finding", "People", "Advantage"],
        [[c.group, finding(c), f"{c.people:,}", _cell(c, "attack_advantage")] for c in classes],
        labels=2,
    )


def _column_table(columns: list[TellingColumn]) -> TextTable:
    return TextTable(
        "What each unprotected column gives away by itself, beyond what chance explains.",
        ["Column", "By", "Advantage", ""],
        [
            [
                c.column,
                c.reading or "its value",
                number(c.advantage, 2),
                "determines it" if c.determines else "",
            ]
            for c in columns
        ],
        labels=2,
    )


def _budget_table(outcome: Outcome) -> TextTable:
    rows, measures = [], ("task_accuracy", "task_auc")
    if outcome.worst.assessment.number_errors:
        measures = ("task_error", "task_rank_correlation")
    for cost in [] if outcome.people_repeat else outcome.budgets or []:
        mark = " (chosen)" if cost.max_advantage == outcome.max_advantage else ""
        cells = [_cell(cost, name) for name in (*measures, "mixing")]
        rows.append([f"{cost.max_advantage:g}{mark}", *cells])
    return TextTable(
        "From the same fit. Each certificate holds by itself; only the chosen budget's encoder is "
        "saved.",
        [
            "Largest advantage",
            *(MEASURES[name] for name in measures),
            "Share given a constant code",
        ],
        rows,
    )


def _cell(record: Record, name: str) -> str:
    """One measure of a record, with its interval if it has one."""
    values = record.as_dict()
    if values.get(name) is None:
        return BLANK
    if name.startswith("certified_advantage") and values[name] == 0:
        return "0, exactly"
    if name.endswith("_error"):
        return amount(values[name])
    if "certified" in name:
        return ceiling(values[name])
    if f"{name}_low" not in values:
        return number(values[name])
    low, high = number(values[f"{name}_low"]), number(values[f"{name}_high"])
    return f"{number(values[name])} [{low}, {high}]"

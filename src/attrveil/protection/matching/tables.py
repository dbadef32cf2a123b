"""The tables that the page has only for `match`."""

from attrveil.core.assessment import Estimate
from attrveil.core.formatting import BLANK, number
from attrveil.protection.matching.classes import SMALL
from attrveil.protection.outcome import Faithfulness, SideKnowledge
from attrveil.report.text_table import TextTable


def likeness_table(found: Faithfulness, people: int) -> TextTable:
    return TextTable(
        f"How like its true value each stand-in is, on a batch of {people:,} held-out people. A "
        "larger batch does better. Likeness is the rank correlation of a number, the agreement "
        "beyond chance of a category, and the mean correlation of an embedding's dimensions. "
        "Spread is the stand-ins' standard deviation as a share of the true one; for a category, "
        "that of its 0-or-1 marks.",
        ["Column", "Likeness", "Spread kept", "People who keep their value"],
        [
            [
                c.column,
                number(c.likeness, 2),
                f"{c.spread:.0%}",
                BLANK if c.unchanged is None else f"{c.unchanged:.0%}",
            ]
            for c in found.column_likeness
        ],
    )


def small_class_table(found: Faithfulness) -> TextTable:
    return TextTable(
        f"Classes of under {SMALL} people in this data. They are hidden as well as any, but their "
        "stand-ins are poor likenesses.",
        ["Class", "People"],
        [[name, f"{size:,}"] for name, size in found.small_classes.items()],
    )


def side_knowledge_table(columns: list[SideKnowledge]) -> TextTable:
    def cell(advantage: Estimate) -> str:
        value, low, high = (number(one, 2) for one in advantage)
        return f"{value} [{low}, {high}]"

    return TextTable(
        "What the guarantee does not cover: the advantage of boosted trees that also know one true "
        "column which was not declared with --given. They always know any given columns too. These "
        "are lower bounds: knowing several columns can give more, and so can a larger batch than "
        "the held-out one.",
        ["Known column", "Without the release", "With the release", "Gain"],
        [
            [
                k.column,
                cell(k.alone),
                cell(k.with_release),
                number(k.with_release.value - k.alone.value, 2),
            ]
            for k in columns
        ],
    )

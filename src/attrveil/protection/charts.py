"""The bars that the page draws."""

from collections.abc import Iterator
from typing import NamedTuple

from attrveil.core.assessment import Estimate
from attrveil.core.formatting import ceiling, number
from attrveil.protection.outcome import Leak
from attrveil.protection.wording import source

MOST_COLUMNS, LONGEST_LABEL = 6, 48


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    kind: str  # "whole", "part" or "bound"
    interval: Estimate | None = None


class Chart(NamedTuple):
    caption: str
    bars: list[Bar]


def audit_charts(leak: Leak) -> Iterator[Chart]:
    whole = _measured("Everything together", leak.advantage)
    parts = [
        Bar(_short(f"{source(c.column)} alone"), c.advantage, number(c.advantage, 2), "part")
        for c in (leak.columns or [])[:MOST_COLUMNS]
    ]
    yield Chart(f"How much gives '{leak.sensitive}' away.", [whole, *parts])
    if leak.dropping:
        steps = [
            _measured(
                _short(f"{'and ' if n else ''}without {source(step.column)}"), step.attack_advantage
            )
            for n, step in enumerate(leak.dropping)
        ]
        caption = f"The leak of '{leak.sensitive}' as the worst columns are dropped in turn."
        yield Chart(caption, [whole, *(bar._replace(kind="part") for bar in steps)])


def release_charts(leak: Leak) -> Iterator[Chart]:
    attacked = {
        "The attack on the unprotected columns": leak.before,
        "The attack on the release": leak,
        "The attack on the release and the kept columns": leak.kept_with_release,
    }
    bars = [
        _measured(name, one.advantage)
        for name, one in attacked.items()
        if one and one.has_advantage
    ]
    if (bound := leak.certified_advantage) is not None:
        bars.append(Bar("The most that any attacker can reach", bound, ceiling(bound), "bound"))
    if bars:
        yield Chart(f"How much gives '{leak.sensitive}' away.", bars)


def _measured(label: str, advantage: Estimate) -> Bar:
    return Bar(label, advantage.value, number(advantage.value, 2), "whole", advantage)


def _short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"

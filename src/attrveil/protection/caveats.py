"""What a protection's figures do not cover, besides the limits of the table itself."""

from collections.abc import Iterator

from attrveil.inputs.roles import Roles
from attrveil.inputs.wording import listed
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.outcome import Leak
from attrveil.protection.wording import interval


def of_leaks(leaks: list[Leak], kept: list[str]) -> Iterator[str]:
    for leak in leaks:
        if leak.kept_with_release and leak.kept_alone:
            yield (
                f"No certificate covers the kept columns, {listed(kept)}. With them, the attack's "
                f"advantage on '{leak.sensitive}' is "
                f"{interval(leak.kept_with_release.advantage, '.2f')}; they alone give "
                f"{leak.kept_alone.advantage.value:z.2f}."
            )
        if leak.before:
            yield from of_id_and_order(leak.before)


def of_id_and_order(leak: Leak) -> Iterator[str]:
    for one in leak.telling_besides or ():
        gives = f"gives '{leak.sensitive}' away, with an advantage of {one.advantage:.2f}"
        if one.column == ROW_ORDER:
            yield (
                f"The order of the rows {gives}. No other figure counts that. Shuffle such rows "
                "before you share them, or their release."
            )
        else:
            yield f"The id, '{one.column}', {gives}. Never share it with the release."


def of_combination(roles: Roles) -> list[str]:
    attributes = [label.name for label in roles.sensitive]
    line = f"Each of {listed(attributes)} is judged by itself. Their combination is not."
    line += " To judge that too, give --combined."
    return [line] if len(attributes) > 1 and not roles.combined else []

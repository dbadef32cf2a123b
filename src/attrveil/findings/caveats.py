"""What the figures of a leak do not cover."""

from collections.abc import Iterator

from attrveil.findings.outcome import ROW_ORDER, Leak
from attrveil.inputs.cohort import Cohort
from attrveil.notices import Notice, notice


def caveats_of(leaks: list[Leak], cohort: Cohort) -> Iterator[Notice]:
    for leak in leaks:
        if leak.kept_with_release and leak.kept_alone:
            together, alone = leak.kept_with_release.advantage, leak.kept_alone.advantage.value
            yield notice(
                "kept_columns", *cohort.kept, hidden=leak.sensitive, together=together, alone=alone
            )
        for one in (leak.before or leak).telling_besides or ():
            kind = "order_leaks" if one.column == ROW_ORDER else "id_leaks"
            yield notice(kind, one.column, hidden=leak.sensitive, advantage=one.advantage)
    # An exact guarantee covers every combination as it is.
    if leaks[1:] and not (cohort.roles.combined or leaks[0].assessment.bounds.guarantee):
        yield notice("combination_not_judged", *cohort.attributes)

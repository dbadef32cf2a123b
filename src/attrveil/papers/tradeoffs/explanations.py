"""Why a figure of Table 6 is not simply reproduced. Each reason must be borne out by figures."""

from collections.abc import Iterator

from attrveil.papers.published import Table6
from attrveil.papers.tradeoffs.collapses import SEEDS
from attrveil.papers.tradeoffs.replicas import Agreement, Replica, tolerance
from attrveil.report.wording import Wording

WORDS = Wording("papers/tradeoffs/templates/explanations.jinja")
TWINS = {"grl": "alt-up", "alt-up": "grl"}  # the paper gives them one objective


def explanation(replica: Replica, others: list[Replica], table: Table6) -> str:
    """Empty if there is none, or none is needed. A collapse is named even where ours agrees."""
    if replica.mixture:
        return WORDS.text(f"constant_{replica.measure}", replica.mixture, SEEDS)
    if replica.agreement is not Agreement.MISSES:
        return ""
    return next(_twin(replica, table), "") or next(_larger_weight(replica, others), "")


def _twin(replica: Replica, table: Table6) -> Iterator[str]:
    ours, measure = replica.ours, replica.measure
    for sweep in table.sweeps:
        if (sweep.method, sweep.sensitive) == (TWINS.get(ours["method"]), ours["sensitive"]):
            figure = getattr(sweep, measure)[table.lambdas.index(ours["lambda"])]
            if abs(ours[measure] - figure[0]) <= tolerance(figure, ours, measure):
                yield WORDS.text("twin", sweep.method, figure, replica.published)


def _larger_weight(replica: Replica, others: list[Replica]) -> Iterator[str]:
    """Only for MAX-ENT, whose entropy term has no equation, and so no scale."""
    ours, measure, figure = replica.ours, replica.measure, replica.published
    for run in (other.ours for other in others if ours["method"] == "max-ent"):
        is_alike = all(run[name] == ours[name] for name in ("experiment", "method"))
        agrees = abs(run[measure] - figure[0]) <= tolerance(figure, run, measure)
        if is_alike and run["lambda"] > ours["lambda"] and agrees:
            yield WORDS.text("larger_weight", run, run[measure])

"""Writes the trade-offs paper's tables and figures, and its part of the page."""

from pathlib import Path

from attrveil.papers.published import Published
from attrveil.papers.tradeoffs import bars, reproduction
from attrveil.papers.tradeoffs.claims import count_verdicts, replica_verdicts, verdicts
from attrveil.papers.tradeoffs.conclusions import findings
from attrveil.papers.tradeoffs.explanations import explanation
from attrveil.papers.tradeoffs.replicas import replicas_of
from attrveil.papers.tradeoffs.theorem_table import theorem_table
from attrveil.report.chapter import Chapter, claims_table
from attrveil.report.comparison import Comparison
from attrveil.report.departures import scale
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.scatter import certified_frontier
from attrveil.report.side_by_side import Pair, side_by_side
from attrveil.report.text_table import file_name


def write_chapter(results: Results, published: Published, folder: Path) -> Chapter:
    replicas = list(replicas_of(results, published))
    explanations = [explanation(one, replicas, published.table_6) for one in replicas]
    distributions = reproduction.distributions(results, published)
    tables = {f"table-{number}": table for number, table in distributions.items()}
    tables["table-6"] = reproduction.table_6(results, published)
    tables["table-6-compared"] = reproduction.comparison_table(replicas)
    tables["table-6-explained"] = reproduction.explanation_table(replicas, explanations)
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / name)
    bars.attacker_errors(results, folder / "figures/figure-1")
    bars.joint_errors(results, folder / "figures/figure-2")
    certified_frontier(results, folder / "figures/certified-frontier")
    pairs = [Pair(r.ours, r.ours["label"], r.measure, r.title, *r.published) for r in replicas]
    if pairs:
        side_by_side(pairs, folder / "figures/table-6")

    theorems = {
        results.title(name): theorem_table(means)
        for name, means in results.experiments()
        if means["theorem_3_1"].notna().any()
    }
    claims = {}
    judged = count_verdicts(results, published) + replica_verdicts(replicas, explanations)
    for name in results.datasets:
        if own := verdicts(Comparison(results, name)):
            judged += own
            table = claims[results.title(name)] = claims_table(own)
            table.write(folder / "tables" / f"{file_name(name)}-claims")
    body = render(
        "papers/tradeoffs/templates/chapter.html",
        folder=folder,
        source=published.source,
        tables=tables,
        theorems=theorems,
        claims=claims,
        replicas=replicas,
        means=results.means,
    )
    title, subject, adversary = reproduction.WORDS.parts("about")
    size, found = scale(results, published.setups), findings(results, replicas)
    return Chapter("published", title, subject, adversary, size, found, judged, pairs, body)

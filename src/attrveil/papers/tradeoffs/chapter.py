"""Writes the trade-offs paper's tables and figures, and its part of the page."""

from pathlib import Path

from attrveil.papers.published import Published
from attrveil.papers.tradeoffs import bars, reproduction
from attrveil.papers.tradeoffs.claims import verdicts
from attrveil.papers.tradeoffs.findings import findings
from attrveil.papers.tradeoffs.theorem_table import theorem_table
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.departures import scale
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.scatter import certified_frontier
from attrveil.report.side_by_side import side_by_side
from attrveil.report.text_table import file_name
from attrveil.report.verdicts import claims_table

OWN_ADVERSARY = (
    "The trade-offs paper's protocol: one linear layer, trained beside the encoder where the "
    "method has one, and afterwards otherwise."
)


def write_chapter(results: Results, published: Published, folder: Path) -> Chapter:
    comparisons = list(reproduction.comparisons(results, published))
    distributions = reproduction.distributions(results, published)
    tables = {f"table-{number}": table for number, table in distributions.items()}
    tables["table-6"] = reproduction.table_6(results, published)
    tables["table-6-compared"] = reproduction.comparison_table(comparisons)
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / name)
    bars.attacker_errors(results, folder / "figures/figure-1")
    bars.joint_errors(results, folder / "figures/figure-2")
    certified_frontier(results, folder / "figures/certified-frontier")
    if comparisons:
        side_by_side(reproduction.plotted(results, comparisons), folder / "figures/table-6")

    theorems = {
        results.title(name): theorem_table(means)
        for name, means in results.experiments()
        if means["theorem_3_1"].notna().any()
    }
    claims = {}
    judged = reproduction.count_verdicts(results, published)
    judged += reproduction.replica_verdicts(comparisons)
    for name in results.datasets:
        if found := verdicts(Comparison(results, name)):
            judged += found
            table = claims[results.title(name)] = claims_table(found)
            table.write(folder / "tables" / f"{file_name(name)}-claims")
    body = render(
        "papers/tradeoffs/chapter.html",
        folder=folder,
        source=published.source,
        tables=tables,
        theorems=theorems,
        claims=claims,
        replicas=comparisons,
        means=results.means,
    )
    return Chapter(
        anchor="published",
        title="The trade-offs paper",
        subject="Zhao et al. 2020 hide a yes-or-no attribute by training against an adversary.",
        scale=scale(results, published.setups),
        findings=findings(results, comparisons),
        verdicts=judged,
        own_adversary=OWN_ADVERSARY,
        body=body,
    )

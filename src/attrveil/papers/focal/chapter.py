"""Writes the focal paper's tables, figures and pictures, and its part of the page."""

from pathlib import Path
from typing import Any

from attrveil.papers.focal import curves, maps
from attrveil.papers.focal.claims import verdicts
from attrveil.papers.focal.conclusions import findings
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.pictures import draw_pictures
from attrveil.papers.focal.reproduction import figure_verdicts, published_pairs
from attrveil.papers.focal.tables import WORDS, focal_tables
from attrveil.papers.published import Published
from attrveil.report.chapter import Chapter, claims_table
from attrveil.report.departures import scale
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.side_by_side import side_by_side
from attrveil.report.text_table import file_name

FIGURES = {
    "trade-off": curves.trade_off,
    "focal-entropy": curves.illustration,
    "t-sne": maps.t_sne,
    "k": curves.sweep_over_k,
    "hubs": maps.hub_graphs,
    "convergence": curves.convergence,
    "leak": curves.leak_by_epoch,
    "probes": curves.probes_by_epoch,
    "attributes": curves.attribute_plot,
}


def write_chapter(results: Results, published: Published, folder: Path) -> Chapter:
    experiments = [FocalExperiment(results, name) for name in results.datasets]
    sections = [_write_section(experiment, published, folder) for experiment in experiments]
    body = render(
        "papers/focal/templates/chapter.html",
        folder=folder,
        source=published.focal.source,
        sections=sections,
        has_codes=(results.means["finite"] & ~results.means["quantised"]).any(),
    )
    title, subject, adversary = WORDS.parts("about")
    found = [finding for experiment in experiments for finding in findings(experiment)]
    judged = [verdict for section in sections for verdict in section["verdicts"]]
    size, pairs = scale(results, published.setups), [p for one in sections for p in one["pairs"]]
    return Chapter("focal", title, subject, adversary, size, found, judged, pairs, body)


def _write_section(
    experiment: FocalExperiment, published: Published, folder: Path
) -> dict[str, Any]:
    prefix = file_name(experiment.name)
    judged = [*figure_verdicts(experiment, published), *verdicts(experiment)]
    tables = focal_tables(experiment, published.focal.rows) | {"claims": claims_table(judged)}
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / f"{prefix}-{name}")
    figures = {}
    if pairs := list(published_pairs(experiment, published)):
        figures["published"] = f"{prefix}-published"
        side_by_side(pairs, folder / "figures" / figures["published"])
    for name, draw in FIGURES.items():
        stem = folder / "figures" / f"{prefix}-{name}"
        draw(experiment, stem)
        if stem.with_suffix(".png").exists():
            figures[name] = stem.name
    return {
        "experiment": experiment,
        "verdicts": judged,
        "pairs": pairs,
        "tables": tables,
        "figures": figures,  # the stem of the file of each figure that could be drawn
        "pictures": draw_pictures(experiment, folder / "pictures" / prefix),
    }

"""Writes the focal paper's tables, figures and pictures, and its part of the page."""

from pathlib import Path
from typing import NamedTuple

from attrveil.papers.focal import curves, maps
from attrveil.papers.focal.claims import verdicts
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.findings import findings
from attrveil.papers.focal.pictures import draw_pictures
from attrveil.papers.focal.reproduction import figure_verdicts, plotted
from attrveil.papers.focal.tables import focal_tables
from attrveil.papers.published import Published
from attrveil.report.chapter import Chapter
from attrveil.report.departures import scale
from attrveil.report.rendering import render
from attrveil.report.results import Results
from attrveil.report.side_by_side import side_by_side
from attrveil.report.text_table import TextTable, file_name
from attrveil.report.verdicts import Verdict, claims_table

OWN_ADVERSARY = (
    "The focal paper's protocol: its normal classifier, fitted afterwards as a probe. Its strong "
    "probe has a layer more, and both join the fresh attack. Since that is chosen on validation "
    "rows, a probe can edge past it on test rows."
)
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


class Section(NamedTuple):
    """What the page shows of one experiment."""

    title: str
    verdicts: list[Verdict]
    tables: dict[str, TextTable]
    figures: dict[str, str]  # the stem of the file of each figure that could be drawn
    pictures: list[str]
    has_fewer_classes: bool  # than the paper


def write_chapter(results: Results, published: Published, folder: Path) -> Chapter:
    experiments = [FocalExperiment(results, name) for name in results.datasets]
    sections = [_write_section(experiment, published, folder) for experiment in experiments]
    body = render(
        "papers/focal/chapter.html",
        folder=folder,
        source=published.focal.source,
        sections=sections,
        has_codes=(results.means["finite"] & ~results.means["quantised"]).any(),
    )
    return Chapter(
        anchor="focal",
        title="The focal paper",
        subject="It hides one of many classes, such as an identity, by a new loss: focal entropy.",
        scale=scale(results, published.setups),
        findings=[finding for experiment in experiments for finding in findings(experiment)],
        verdicts=[verdict for section in sections for verdict in section.verdicts],
        own_adversary=OWN_ADVERSARY,
        body=body,
    )


def _write_section(experiment: FocalExperiment, published: Published, folder: Path) -> Section:
    prefix = file_name(experiment.name)
    judged = [*figure_verdicts(experiment, published), *verdicts(experiment)]
    tables = focal_tables(experiment, published.focal.rows) | {"claims": claims_table(judged)}
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / f"{prefix}-{name}")
    figures = {}
    if not (pairs := plotted(experiment, published)).empty:
        figures["published"] = f"{prefix}-published"
        side_by_side(pairs, folder / "figures" / figures["published"])
    for name, draw in FIGURES.items():
        stem = folder / "figures" / f"{prefix}-{name}"
        draw(experiment, stem)
        if stem.with_suffix(".png").exists():
            figures[name] = stem.name
    pictures = draw_pictures(experiment, folder / "pictures" / prefix)
    title, identities = experiment.results.title(experiment.name), experiment.config["identities"]
    return Section(title, judged, tables, figures, pictures, has_fewer_classes=bool(identities))

"""Writes an experiment's files, and gathers what the page shows of them."""

import re
from pathlib import Path
from typing import NamedTuple

from attrveil.report.focal import curves, maps
from attrveil.report.focal.claims import claims_table
from attrveil.report.focal.pictures import draw_pictures
from attrveil.report.focal.study import Study
from attrveil.report.focal.tables import focal_tables
from attrveil.report.published import Quoted
from attrveil.report.tables import Table

FIGURES = {
    "trade-off": curves.trade_off,
    "focal-entropy": curves.illustration,
    "t-sne": maps.t_sne,
    "k": curves.sweep_over_k,
    "hubs": maps.hub_graphs,
    "convergence": curves.convergence,
    "probes": curves.probes_by_epoch,
    "attributes": curves.attribute_plot,
}


class Section(NamedTuple):
    name: str
    tables: dict[str, Table]
    figures: dict[str, str]  # the files' stems, of those that could be drawn
    pictures: list[str]


def write_section(study: Study, published: list[Quoted], folder: Path) -> Section:
    prefix = re.sub(r"[^\w-]+", "_", study.name)
    tables = focal_tables(study, published) | {"claims": claims_table(study)}
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / f"{prefix}-{name}")
    figures = {}
    for name, draw in FIGURES.items():
        draw(study, stem := folder / "figures" / f"{prefix}-{name}")
        if stem.with_suffix(".png").exists():
            figures[name] = stem.name
    return Section(study.name, tables, figures, draw_pictures(study, folder / "pictures" / prefix))

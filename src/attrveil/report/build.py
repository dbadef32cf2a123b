"""Everything in reports/<preset>/, from the aggregated results."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from attrveil.report import bars, reproduction, scatter, summaries
from attrveil.report.findings import findings
from attrveil.report.focal.section import write_section
from attrveil.report.focal.study import Study
from attrveil.report.published import Published
from attrveil.report.rendering import render
from attrveil.report.results import Results, method_name
from attrveil.report.tables import ceiling, number, write_frame

FIGURES = {
    "figure-1": bars.attacker_errors,
    "figure-2": bars.joint_errors,
    "certified-frontier": scatter.certified_frontier,
}
METRICS = ["task_accuracy", "own_adversary_accuracy", "attack_accuracy", "certified_advantage"]


def build_report(
    aggregate: dict[str, Any], study: dict[str, Any], published: Published, folder: Path
) -> None:
    results = Results(aggregate["rows"], aggregate["datasets"], study, aggregate["analyses"])
    folder.mkdir(parents=True, exist_ok=True)
    write_frame(results.rows, folder / "results.csv")
    write_frame(results.groups, folder / "groups.csv")
    write_frame(results.attackers, folder / "attackers.csv")
    _write_metrics(results, folder / "metrics")

    comparisons, tables, first = [], {}, results.part(focal=False)
    if first.records:
        comparisons = list(reproduction.comparisons(first, published))
        tables = {f"table-{n}": t for n, t in reproduction.distributions(first, published).items()}
        tables["table-6"] = reproduction.table_6(first, published)
        tables["table-6-compared"] = reproduction.comparison_table(comparisons)
        for name, draw in FIGURES.items():
            draw(first, folder / "figures" / name)
    tables = {name: table for name, table in tables.items() if table.rows}
    for name, table in tables.items():
        table.write(folder / "tables" / name)
    scatter.privacy_utility(results, folder / "figures" / "privacy-utility")
    sections = [
        write_section(Study(results, name), published.focal.rows, folder)
        for name in results.part(focal=True).datasets
    ]
    images = {
        p.stem: base64.b64encode(p.read_bytes()).decode() for p in folder.glob("figures/*.png")
    }

    page = render(
        "index.html",
        results=results,
        findings=findings(results, comparisons),
        tables=tables,
        sections=sections,
        summaries=summaries,
        images=images,
        published=published,
        caveats=_caveats(results, published),
        provenance=aggregate["provenance"],
        config=yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    (folder / "index.html").write_text(page, encoding="utf-8")


def _caveats(results: Results, published: Published) -> list[str]:
    """What a reader must know before any figure: how the data and the setup are not the paper's."""
    caveats = []
    for name, experiment in results.study["experiments"].items():
        subject, embedding = results.subject(name), experiment.get("embedding")
        if embedding and "embedding" in results.datasets[name]["digests"]:
            caveats.append(
                f"{subject} are the output of {results.datasets[name]['digests']['embedding']}, "
                f"frozen, on images of {embedding['size']} × {embedding['size']}. The papers have "
                "no such experiment."
            )
        elif departures := published.departures(experiment):
            caveats.append(f"{subject} differs from the paper's setup: {'; '.join(departures)}.")
        if experiment["max_rows"]:
            caveats.append(f"{subject} is scaled down to {experiment['max_rows']} rows a split.")
        caveats += [*_skipped(results, name), *results.datasets[name]["notes"]]
    return list(dict.fromkeys(caveats))


def _skipped(results: Results, experiment: str) -> Iterator[str]:
    if "skipped_attackers" not in results.rows:
        return
    own = results.rows[results.rows["experiment"] == experiment]
    for attackers, rows in own.groupby("skipped_attackers"):
        methods = ", ".join(map(method_name, rows["method"].unique()))
        yield (
            f"{results.subject(experiment)}: the attack on {methods} has no {attackers}, which "
            "cannot scale to so many classes and inputs. It may understate the leak."
        )


def _write_metrics(results: Results, folder: Path) -> None:
    """A file for each release, which `dvc metrics show` prints as a row."""
    for _, row in results.means.iterrows():
        values = {
            metric: float(ceiling(value) if "certified" in metric else number(value, 4))
            for metric, value in row[METRICS].dropna().items()
        }
        name = " ".join(row[["experiment", "method", "setting", "release"]])
        path = folder / (re.sub(r"[^\w.=+-]+", "_", name) + ".json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(values) + "\n")

"""reports/index.html: what all the studies found, from the summary that each report leaves."""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.core.disk import read_json, write_json, write_text
from attrveil.core.formatting import BLANK, ceiling, number
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.names import plain_name
from attrveil.report.rendering import render
from attrveil.report.results import Results

SUMMARY, FORMAT_VERSION = "summary.json", 3


def write_summary(
    results: Results, chapters: list[Chapter], comparisons: list[Comparison], folder: Path
) -> None:
    summary = {
        "seeds": int(results.seeds.max()),
        "papers": {chapter.title: _paper(chapter) for chapter in chapters},
        "best": {results.title(one.experiment): _best(one) for one in comparisons},
    }
    write_json(folder / SUMMARY, summary, FORMAT_VERSION)


def write_overview(report: Path) -> None:
    """Write the page anew, after this report. If Git has the page, it shows only what Git has."""
    reports, tracked = report.parent, _tracked(report.parent)
    files = sorted(reports.glob(f"[!.]*/{SUMMARY}"))
    if reports / "index.html" in tracked:
        files = [file for file in files if file in tracked]
    if report / SUMMARY not in files:
        return
    studies = {file.parent.name: read_json(file, FORMAT_VERSION) for file in files}
    papers: dict[str, dict[str, Any]] = {}
    best: dict[str, tuple[str, dict[str, str]]] = {}
    # Where several studies have the same data, the one with the most seeds speaks.
    for preset, study in sorted(studies.items(), key=lambda pair: -pair[1]["seeds"]):
        if study["best"].keys() - best.keys():
            for title, paper in study["papers"].items():
                papers.setdefault(title, {})[preset] = paper
        for title, cells in study["best"].items():
            best.setdefault(title, (preset, cells))
    tallies = {title: _pooled(own.values()) for title, own in papers.items()}
    content = {"studies": studies, "papers": papers, "tallies": tallies, "best": best}
    write_text(reports / "index.html", render("report/templates/overview.html", **content))


def _pooled(studies: Iterable[dict[str, Any]]) -> dict[str, Counter[str]]:
    """By topic, how many of its tests had each outcome in all of a paper's studies."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for study in studies:
        for topic, tally in study["verdicts"].items():
            tallies[topic].update(_counts(tally))
    return tallies


def _tracked(folder: Path) -> set[Path]:
    try:
        names = subprocess.check_output(
            ["git", "ls-files", "-z"], cwd=folder, stderr=subprocess.PIPE
        )
    except (OSError, subprocess.CalledProcessError):  # there is no Git, or no repository
        return set()
    return {folder / name for name in names.decode().split("\0")}


def _counts(tally: dict[str, int] | str) -> dict[str, int]:
    """Version 1 stored a tally in words: "held", or "2 held, 1 did not hold"."""
    if not isinstance(tally, str):
        return tally
    outcomes = {"held": "held", "did not hold": "failed", "inconclusive": "inconclusive"}
    return {outcomes[words]: int(n or 1) for n, words in re.findall(r"(?:(\d+) )?(\w[^,]+)", tally)}


def _paper(chapter: Chapter) -> dict[str, Any]:
    return {
        "subject": chapter.subject,
        "scale": chapter.scale,
        "findings": [finding.claim for finding in chapter.findings[:3]],
        "verdicts": chapter.tallies,
        "figures": [
            {"name": f"{pair.run['title']}: {pair.name}", "is_task": pair.column == "task_accuracy"}
            | {"published": pair.published, "ours": pair.ours, "fresh": pair.run["attack_accuracy"]}
            for pair in chapter.pairs
            if pd.notna(pair.published + pair.ours)
        ],
    }


def _best(comparison: Comparison) -> dict[str, str]:
    row = comparison.best
    name = "none is of use" if row is None else plain_name(row)
    if row is not None and (remarks := comparison.remarks(row)):
        name += f": {remarks}"

    def figure(column: str) -> float:
        return float("nan") if row is None else row[column]

    return {
        "Best release": name,
        "Task accuracy": number(figure("task_accuracy")),
        "… with no protection": number(comparison.results.best_unprotected(comparison.experiment)),
        "… of a constant guess": number(comparison.constant),
        "Attack's accuracy": number(figure("attack_accuracy")),
        "… from the prediction alone": number(figure("task_only_accuracy")),
        "… certified at most": ceiling(figure("certified_accuracy")),
        "Attack's advantage": number(figure("attack_advantage")),
        "Certified advantage": ceiling(figure("certified_advantage")),
        "match's task accuracy": _matched(comparison),
    }


def _matched(comparison: Comparison) -> str:
    """Starred if the proof leaves something out."""
    for row in comparison.chosen.values():
        if pd.notna(row["guarantee"]):
            return number(row["task_accuracy"]) + ("" if row["guarantee"] == "exact" else "*")
    return BLANK

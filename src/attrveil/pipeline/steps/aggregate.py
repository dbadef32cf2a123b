"""Gather a preset's results in one file, which is all that the report reads."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.dataset import SPLITS, Dataset
from attrveil.core.disk import read_json, write_json
from attrveil.pipeline.layout import ANALYSIS, FORMAT_VERSION, PICTURES, seed_file


def run(
    runs: list[tuple[dict[str, Any], list[int], str, str | None]],
    datasets: list[tuple[str, str]],
    out: str,
) -> None:
    rows, origins, analyses = [], [], []
    for columns, seeds, attack, analysis in runs:
        curves = []
        for seed in seeds:
            content = read_json(seed_file(attack, seed), FORMAT_VERSION)
            rows += [row | columns | {"seed": seed} for row in content["rows"]]
            origins.append(content["provenance"])
            curves.append(content["curves"])
        if analysis:
            found = read_json(Path(analysis, ANALYSIS), FORMAT_VERSION)
            pictures = f"{analysis}/{PICTURES}"
            analyses.append(columns | found | {"curves": curves, "pictures": pictures})
    result = {
        "rows": rows,
        "analyses": analyses,
        "datasets": {name: _describe(Dataset.load(Path(path))) for name, path in datasets},
        "provenance": {step: _distinct([o[step] for o in origins]) for step in ("train", "attack")},
    }
    write_json(Path(out), result, FORMAT_VERSION)


def _describe(dataset: Dataset) -> dict[str, Any]:
    target, attribute = dataset.target, dataset.attribute
    about = {
        "rows": {name: len(split) for name, split in zip(SPLITS, dataset.splits, strict=True)},
        "inputs": dataset.train.x[0].size,
        "classes": attribute.classes,
        "constant_accuracy": target.constant_accuracy(dataset.train.y, dataset.test.y),
        "notes": dataset.notes,
        "digests": dataset.digests,
    }
    if not target.classes or attribute.has_many_classes:  # counts would be people's own labels
        return about
    counts = np.zeros((attribute.classes, target.width), int)
    for split in dataset.splits:
        np.add.at(counts, (split.a, split.y), 1)
    return about | {"counts": counts.tolist(), "labels": asdict(dataset.label_names)}


def _distinct(origins: list[dict[str, Any]]) -> dict[str, list[str]]:
    return {
        "commits": sorted({origin["commit"] for origin in origins}),
        "devices": sorted({origin["device"] for origin in origins}),
        "versions": sorted({f"{n} {v}" for o in origins for n, v in o["versions"].items()}),
    }

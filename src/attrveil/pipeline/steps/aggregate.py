"""Gather a preset's results in one file, which is all that the report reads."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.data.dataset import SPLITS, Dataset
from attrveil.files import read_json, write_json
from attrveil.pipeline.layout import FORMAT_VERSION, seed_file


def run(
    runs: list[tuple[dict[str, Any], str]],
    seeds: list[int],
    datasets: list[tuple[str, str]],
    out: str,
) -> None:
    rows, origins = [], []
    for columns, attack in runs:
        for seed in seeds:
            content = read_json(seed_file(attack, seed), FORMAT_VERSION)
            rows += [row | columns | {"seed": seed} for row in content["rows"]]
            origins.append(content["provenance"])
    result = {
        "rows": rows,
        "datasets": {name: _describe(Dataset.load(Path(path))) for name, path in datasets},
        "provenance": {step: _distinct([o[step] for o in origins]) for step in ("train", "attack")},
    }
    write_json(Path(out), result, FORMAT_VERSION)


def _describe(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    counts = np.zeros((len(labels.sensitive), len(labels.target)), int)
    for _, y, a in dataset.splits:
        np.add.at(counts, a if labels.multilabel else (a, y), y if labels.multilabel else 1)
    return {
        "rows": {name: len(split.a) for name, split in zip(SPLITS, dataset.splits, strict=True)},
        "inputs": dataset.train.x[0].size,
        "counts": counts.tolist(),
        "labels": asdict(labels),
        "notes": dataset.notes,
        "digests": dataset.digests,
    }


def _distinct(origins: list[dict[str, Any]]) -> dict[str, list[str]]:
    return {
        "commits": sorted({origin["commit"] for origin in origins}),
        "devices": sorted({origin["device"] for origin in origins}),
        "versions": sorted({f"{n} {v}" for o in origins for n, v in o["versions"].items()}),
    }

"""Hands a two-stream encoder's views to the analyses, and collects its pictures."""

from typing import Any

import numpy as np

from attrveil.data.dataset import Dataset
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import is_usable
from attrveil.encoders.stages import run_stages
from attrveil.evaluation import analyses
from attrveil.evaluation.panel import on_training_rows, standardised
from attrveil.evaluation.probes import Probes
from attrveil.randomness import stream

RECONSTRUCTED, HUBS, SOURCES = 10, 16, 8


def inspect(
    encoder: Encoder, dataset: Dataset, probes: Probes, full: bool, seed: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The analyses, and the pictures by name. Unless `full`, there is only the remapping."""
    rng = stream(seed, "inspection")

    def view(name: str, x: np.ndarray) -> np.ndarray:
        return run_stages(encoder.views[name], x, rng)

    features = encoder.features(dataset.test.x, rng)
    if not encoder.views or not is_usable(features):
        return {}, {}
    pieces = np.array_split(view("target", features), 1 + len(features) // 2048)
    guessed = np.concatenate([view("adversary", piece).argmax(axis=1) for piece in pieces])
    found = analyses.remapping(dataset.test.a, guessed)
    if not full:
        return found, {}

    both = dataset.map(lambda x: encoder.features(x, rng))
    target, residual = (
        both.map(lambda x: view("target", x)),
        both.map(lambda x: view("residual", x)),
    )
    found["maps"] = analyses.maps(target.test, residual.test, seed)
    target, residual = standardised(target), standardised(residual)
    probe = on_training_rows("normal", probes.normal, residual, seed)
    found["residual_accuracy"] = float(probe.hits(dataset.test.a).mean())
    if dataset.labels.multilabel:
        found["attributes"] = analyses.attributes(target, residual, probes, seed)
    if dataset.test.x.dtype != np.uint8:
        return found, {}

    z_tar, z_res = (view(name, features[:RECONSTRUCTED]) for name in ("target", "residual"))
    codes = (z_tar, z_res), (0 * z_tar, z_res), (z_tar, 0 * z_res)
    decoded = [
        ((view("decoder", np.hstack(z)) + 1) * 127.5).round().astype(np.uint8) for z in codes
    ]
    pictures = {"reconstructions": np.stack([dataset.test.x[:RECONSTRUCTED], *decoded])}
    return found, pictures | _hub_pictures(dataset, guessed)


def _hub_pictures(dataset: Dataset, guessed: np.ndarray) -> dict[str, np.ndarray]:
    """A line for each hub: a training image of it, then test images that are taken for it."""
    train, test = dataset.train, dataset.test
    busiest = [(h, rows) for h, rows in analyses.hubs(test.a, guessed) if h in train.a][:HUBS]
    lines = np.full((len(busiest), 1 + SOURCES, *test.x.shape[1:]), 255, np.uint8)
    for line, (hub, rows) in zip(lines, busiest, strict=True):
        line[0] = train.x[np.argmax(train.a == hub)]
        line[1 : 1 + len(rows)] = test.x[rows[:SOURCES]]
    return {"hubs": lines, "hub_sizes": np.array([len(rows) for _, rows in busiest])}

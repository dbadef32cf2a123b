"""Runs the focal paper's analyses on a two-stream encoder, and collects its pictures."""

from typing import Any

import numpy as np

from attrveil.core.arrays import best_classes, is_usable
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import run_stages
from attrveil.evaluation.candidates import on_training_rows
from attrveil.evaluation.panels import standardised
from attrveil.papers.focal.probes import Probes
from attrveil.papers.focal.remapping import hubs, remapping
from attrveil.papers.focal.streams import label_table, t_sne_points

RECONSTRUCTED, HUBS, SOURCES = 10, 16, 8  # how many images each picture shows

Pictures = dict[str, np.ndarray]


class Analysis:
    """Gives the remapping graph. If `full`, it adds t-SNE, the table of labels and the pictures."""

    def __init__(self, dropout: float, epochs: int, full: bool) -> None:
        self.probes, self.full = Probes(dropout, epochs), full

    def __call__(
        self, encoder: Encoder, data: Dataset, seed: int
    ) -> tuple[dict[str, Any], Pictures]:
        rng = stream(seed, "inspection")

        def view(name: str, x: np.ndarray) -> np.ndarray:
            return run_stages(encoder.views[name], x, rng)

        test_features = encoder.features(data.test.x, rng)
        if not encoder.views or not is_usable(test_features):
            return {}, {}
        z_tar, z_res = view("target", test_features), view("residual", test_features)
        guessed = best_classes(lambda z: view("adversary", z), z_tar)
        found = remapping(data.test.a, guessed)
        if not self.full:
            return found, {}

        features = data.map(lambda x: encoder.features(x, rng))
        of_z_tar = features.map(lambda x: view("target", x))
        of_z_res = features.map(lambda x: view("residual", x))
        found |= self._compare_streams(of_z_tar, of_z_res, seed)
        if data.test.x.dtype != np.uint8:
            return found, {}

        def decoded(z_tar: np.ndarray, z_res: np.ndarray) -> np.ndarray:
            images = view("decoder", np.hstack([z_tar, z_res])[:RECONSTRUCTED])
            return ((images + 1) * 127.5).round().astype(np.uint8)

        reconstructions = [
            data.test.x[:RECONSTRUCTED],
            decoded(z_tar, z_res),
            decoded(0 * z_tar, z_res),
            decoded(z_tar, 0 * z_res),
        ]
        return found, {"reconstructions": np.stack(reconstructions)} | _hub_pictures(data, guessed)

    def _compare_streams(self, z_tar: Dataset, z_res: Dataset, seed: int) -> dict[str, Any]:
        found: dict[str, Any] = {"maps": t_sne_points(z_tar, z_res, seed)}
        z_tar, z_res = standardised(z_tar), standardised(z_res)
        probe = on_training_rows("normal", self.probes.normal, z_res, seed)
        found["residual_accuracy"] = float(probe.hits(z_res.test.a).mean())
        if z_tar.target.multilabel:
            found["attributes"] = label_table(z_tar, z_res, self.probes, seed)
        return found


def _hub_pictures(data: Dataset, guessed: np.ndarray) -> Pictures:
    """A line for each hub: a training image of it, then test images that are taken for it."""
    train, test = data.train, data.test
    busiest = [(hub, rows) for hub, rows in hubs(test.a, guessed) if hub in train.a][:HUBS]
    lines = np.full((len(busiest), 1 + SOURCES, *test.x.shape[1:]), 255, np.uint8)
    for line, (hub, rows) in zip(lines, busiest, strict=True):
        line[0] = train.x[np.argmax(train.a == hub)]
        line[1 : 1 + len(rows)] = test.x[rows[:SOURCES]]
    return {"hubs": lines, "hub_sizes": np.array([len(rows) for _, rows in busiest])}

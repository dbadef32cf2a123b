"""Replace a gallery's images by a frozen model's embeddings, standardised on the training rows."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn

from attrveil.core.arrays import mean_and_scale, memory_mapped
from attrveil.core.dataset import SPLITS, features_file
from attrveil.core.disk import atomically, read_json, remove
from attrveil.data.gallery import Gallery
from attrveil.networks.pretrained import Pretrained
from attrveil.pipeline.layout import FORMAT_VERSION, SOURCE
from attrveil.training.device import apply, best_device

log = logging.getLogger(__name__)

PIECE, BATCH = 1024, 32  # rows


def run(images: str, model: str, size: int, out: str, checkpoints: str) -> None:
    best_device()  # a GPU that cannot be used stops the job here
    net, gallery = Pretrained(Path(model), size), Gallery.load(Path(images))
    vectors = {}
    for split in SPLITS:
        pixels = memory_mapped(features_file(Path(images), split))
        vectors[split] = _embedded(net, pixels, Path(checkpoints, split))
    mean, scale = mean_and_scale(vectors["train"])
    origin = read_json(Path(model, SOURCE), FORMAT_VERSION)["origin"]
    with atomically(Path(out)) as scratch:
        scratch.mkdir()
        for split, x in vectors.items():
            np.save(features_file(scratch, split), ((x - mean) / scale).astype(np.float32))
        replace(gallery, digests=gallery.digests | {"embedding": origin}).save(scratch)
    remove(Path(checkpoints))


def _embedded(net: nn.Module, x: np.ndarray, folder: Path) -> np.ndarray:
    """Finished pieces are kept in `folder`, so an interrupted job loses one at most."""
    pieces = []
    for start in range(0, len(x), PIECE):
        path = folder / f"{start}.npy"
        if not path.exists():
            with atomically(path) as scratch, scratch.open("wb") as file:
                np.save(file, apply(net, x[start : start + PIECE], BATCH))
            log.info("%s: %d of %d", folder.name, min(start + PIECE, len(x)), len(x))
        pieces.append(np.load(path))
    return np.concatenate(pieces)

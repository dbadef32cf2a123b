"""The focal paper's analyses of one encoder."""

import pkgutil
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from attrveil.data.dataset import Dataset
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.inspection import inspect
from attrveil.evaluation.probes import Probes
from attrveil.files import atomically, write_json
from attrveil.pipeline.layout import ANALYSIS, FORMAT_VERSION, PICTURES, seed_folder


def run(data: str, model: str, method: str, probes: dict[str, Any], full: bool, out: str) -> None:
    pkgutil.resolve_name(method)  # its module may define parts of the encoder
    encoder, dataset = Encoder.load(seed_folder(model, 0)), Dataset.load(Path(data))
    found, pictures = inspect(encoder, dataset, Probes(**probes), full, seed=0)
    with atomically(Path(out)) as scratch:
        write_json(scratch / ANALYSIS, found, FORMAT_VERSION)
        (scratch / PICTURES).write_bytes(save({n: p.copy("C") for n, p in pictures.items()}))

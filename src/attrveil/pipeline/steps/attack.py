"""Attack, certify and score each release of a block of encoders."""

import math
import pkgutil
from pathlib import Path
from typing import Any

from attrveil.data.dataset import Dataset
from attrveil.encoders.assessment import assess
from attrveil.encoders.encoder import Encoder
from attrveil.evaluation.probes import Probes
from attrveil.files import write_json
from attrveil.pipeline.layout import FORMAT_VERSION, seed_file, seed_folder
from attrveil.pipeline.provenance import provenance


def run(
    data: str, model: str, method: str, probes: dict[str, Any] | None, out: str, seeds: list[int]
) -> None:
    pkgutil.resolve_name(method)  # its module may define parts of the encoder
    dataset, origin = Dataset.load(Path(data)), provenance()
    for seed in seeds:
        encoder = Encoder.load(seed_folder(model, seed))
        content = {
            "rows": assess(encoder, dataset, seed, Probes(**probes) if probes else None),
            "curves": {
                name: [value if math.isfinite(value) else None for value in values.tolist()]
                for name, values in encoder.diagnostics.items()
                if values.ndim == 1
            },
            "provenance": {"train": encoder.provenance, "attack": origin},
        }
        write_json(seed_file(out, seed), content, FORMAT_VERSION)

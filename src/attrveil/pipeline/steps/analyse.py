"""Run a paper's analysis on the encoder of the first seed."""

from pathlib import Path

from safetensors.numpy import save

from attrveil.core.calls import Call, make
from attrveil.core.dataset import Dataset
from attrveil.core.disk import atomically, write_json
from attrveil.encoders.encoder import Encoder
from attrveil.pipeline.layout import ANALYSIS, FORMAT_VERSION, PICTURES, seed_folder


def run(data: str, most_rows: int | None, model: str, analysis: Call, seed: int, out: str) -> None:
    encoder, dataset = Encoder.load(seed_folder(model, seed)), Dataset.load(Path(data))
    found, pictures = make(analysis)(encoder, dataset.scaled_to(most_rows), seed)
    contiguous = {name: picture.copy("C") for name, picture in pictures.items()}
    with atomically(Path(out)) as scratch:
        write_json(scratch / ANALYSIS, found, FORMAT_VERSION)
        (scratch / PICTURES).write_bytes(save(contiguous))

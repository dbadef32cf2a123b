"""The quick attack's figures for each setting of a preset, for seed 0 and on validation rows.

It costs a small part of the whole attack. Run it in a study's folder:

    snakemake train --cores 2 --config preset=NAME
    python benchmarks/tuning.py NAME
"""

import sys
from dataclasses import replace
from pathlib import Path

from attrveil.core.calls import make
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.methods.base import Task
from attrveil.methods.kept_epoch import FIGURES, quick_figures
from attrveil.pipeline.layout import seed_folder
from attrveil.pipeline.plan import Plan


def main(preset: str) -> None:
    print("method,setting,release", *FIGURES, sep=",")
    for run in Plan({"preset": preset}).runs:
        task = Task.of(Dataset.load(Path(run.data.path)), make(run.model.job.settings["recipe"]))
        encoder = Encoder.load(seed_folder(run.model.path, 0))
        vectors = {name: one for name, one in encoder.releases.items() if not one.certifiable}
        found = quick_figures(replace(encoder, releases=vectors), task, stream(0))
        for release, figures in found.items():
            cells = (f"{figures[name]:.4f}" for name in FIGURES)
            print(run.method_name, run.setting, release, *cells, sep=",", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

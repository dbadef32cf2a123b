"""What an attacker who has the encoder reads from a random latent's sample.

The fresh attack learns from one sample of each row, and this one from many. It is still scored on
the same one sample of each test row. Run it in the folder of a finished study:

    python benchmarks/many_draws.py PRESET [DATA_DIR]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.core.dataset import Dataset, Split
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.engine.fitted import FittedEncoder
from attrveil.evaluation.candidates import on_training_rows
from attrveil.evaluation.neural import mlp
from attrveil.evaluation.panels import standardised
from attrveil.pipeline.layout import seed_folder
from attrveil.pipeline.plan import Plan

DRAWS = 400_000  # of all the training rows together


def accuracy(trial: FittedEncoder) -> float:
    release, rows = trial.encoder.releases["sample"], trial.features.train
    repeated = Split.joined([rows] * max(1, DRAWS // len(rows)))
    many = repeated.map(lambda x: release.draw(x, stream(trial.seed, "many draws")))
    released, _ = trial.draw(release)
    attacker = on_training_rows("mlp", mlp, standardised(replace(released, train=many)), trial.seed)
    return float(attacker.hits(released.test.a).mean())


def main(preset: str, data_dir: str | None = None) -> None:
    plan = Plan({"preset": preset, "data_dir": data_dir})
    # A method at its defaults has an empty setting, which must stay text.
    chosen = pd.read_csv(f"reports/{preset}/tables/chosen.csv", keep_default_na=False)
    samples = chosen[chosen["release"] == "sample"]
    fresh = samples.set_index(["experiment", "method", "setting"])["attack_accuracy"].to_dict()
    print("method,setting,fresh_attack,many_draws")
    for run in plan.runs:
        if (name := (run.experiment_name, run.method_name, run.setting)) in fresh:
            data = Dataset.load(Path(run.data.path))
            encoders = {s: Encoder.load(seed_folder(run.model.path, s)) for s in plan.seeds}
            mean = np.mean(
                [accuracy(FittedEncoder(one, data, seed)) for seed, one in encoders.items()]
            )
            print(*name[1:], f"{fresh[name]:.4f}", f"{mean:.4f}", sep=",", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

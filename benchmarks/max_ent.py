"""Which readings of MAX-ENT collapse in some seeds and not in others, as Table 6 suggests.

Each trains ten seeds at λ = 5 with the paper's optimiser, and is judged on validation rows.
Arguments name the attributes; by default, gender.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.data import adult
from attrveil.evaluation.measures import commonest_share
from attrveil.methods.adversarial.base import Adversarial
from attrveil.methods.base import Task
from attrveil.methods.recipe import Recipe
from attrveil.report.comparison import LEAST_LEAD
from attrveil.report.results import COLLAPSED
from attrveil.training.game import Batch, Move, cross_entropy, entropy
from attrveil.training.schedule import Schedule

RECIPE = Recipe(hidden=(64, 64), training=Schedule())
WEIGHT, SEEDS = 5, range(10)
# What the encoder gains and what the adversary loses, from its cross-entropy and its entropy.
READINGS = {
    "entropy": lambda error, doubt: (WEIGHT * doubt, error),
    "both": lambda error, doubt: (WEIGHT * (error + doubt), error),
    "unscaled": lambda error, doubt: (WEIGHT * error + doubt, error),
    "summed": lambda error, doubt: (WEIGHT * RECIPE.training.batch_size * doubt, error),
    "minimax": lambda error, doubt: (WEIGHT * doubt, error + WEIGHT * doubt),
}


class Reading(Adversarial):
    name: str

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        def stakes(z: Tensor) -> tuple[Tensor, Tensor]:
            guess = net["adversary"](z)
            return READINGS[self.name](cross_entropy(guess, batch.a), entropy(guess))

        z = net["encoder"](batch.x)
        yield Move(batch.task_loss(net["task"](z)) - stakes(z)[0], ("encoder", "task"))
        yield Move(stakes(net["encoder"](batch.x).detach())[1], ("adversary",))


def measured(reading: Reading, data: Dataset) -> list[str]:
    rows, rng, seeds = data.validation, stream(0), []
    for encoder in reading.fit(Task.of(data, RECIPE), SEEDS):
        z, curve = encoder.features(rows.x, rng), encoder.diagnostics["validation_accuracy"]
        guessed = encoder.releases["plain"].own_adversary(rng)(z).argmax(axis=1)
        is_constant = commonest_share(guessed) >= COLLAPSED
        seeds.append([np.nanmax(curve), curve[-1], np.mean(guessed == rows.a), is_constant])
    best, last, adversary, is_constant = np.array(seeds).T
    least = data.target.constant_accuracy(data.train.y, rows.y) + LEAST_LEAD
    figures = (best, best < least), (last, last < least), (adversary, is_constant)
    return [f"{one.mean():.3f} ± {one.std(ddof=1):.3f},{lost.sum():.0f}" for one, lost in figures]


def main(attributes: list[str]) -> None:
    print("attribute,reading,best_epoch,of_no_use,last_epoch,of_no_use,adversary,constant")
    with tempfile.TemporaryDirectory() as raw:
        adult.obtain(Path(raw), data_dir=None, download=False)
        for attribute in attributes:
            data = adult.prepare(Path(raw), attribute)
            for name in READINGS:
                print(attribute, name, *measured(Reading(name=name), data), sep=",", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["gender"])

"""How near further readings of MAX-ENT come to Table 6, on Adult's validation rows."""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml
from torch import nn

from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.data import adult
from attrveil.methods.adversarial.base import Adversarial, adversary_move
from attrveil.methods.base import Task
from attrveil.methods.recipe import Recipe
from attrveil.training.game import Batch, Move, cross_entropy, entropy
from attrveil.training.schedule import Schedule

RECIPE = Recipe(hidden=(64, 64), training=Schedule())
TABLE = yaml.safe_load((Path(__file__).parents[1] / "config/published.yaml").read_text())["table_6"]
SEEDS = range(4)
# What the encoder gains, from λ, the adversary's logits and the attribute.
READINGS = {
    "unscaled": lambda weight, guess, a: weight * cross_entropy(guess, a) + entropy(guess),
    "summed": lambda weight, guess, a: weight * RECIPE.training.batch_size * entropy(guess),
    "uniform": lambda weight, guess, a: weight * guess.log_softmax(dim=1).mean(dim=1),
}


class Reading(Adversarial):
    name: str
    weight: float

    def moves(self, net: nn.ModuleDict, batch: Batch) -> Iterator[Move]:
        z = net["encoder"](batch.x)
        gain = READINGS[self.name](self.weight, net["adversary"](z), batch.a)
        yield Move(batch.task_loss(net["task"](z)) - gain, ("encoder", "task"))
        yield adversary_move(net, batch)


def accuracies(reading: Reading, data: Dataset) -> np.ndarray:
    """The task's and the own adversary's, for each seed."""
    rows, rng, found = data.validation, stream(0), []
    for encoder in reading.fit(Task.of(data, RECIPE), SEEDS):
        z, release = encoder.features(rows.x, rng), encoder.releases["plain"]
        guessed = release.own_adversary(rng)(z).argmax(axis=1)
        found.append(
            [data.target.accuracy(release.predict(z, rng), rows.y), np.mean(guessed == rows.a)]
        )
    return np.array(found).T


def comparisons(name: str, raw: Path) -> Iterator[tuple[float, float]]:
    """Each figure's distance from the published one, and the tolerance for it."""
    for sweep in (sweep for sweep in TABLE["sweeps"] if sweep["method"] == "max-ent"):
        data = adult.prepare(raw, sweep["sensitive"])
        for place, weight in list(enumerate(TABLE["lambdas"]))[1:]:
            found = accuracies(Reading(name=name, weight=weight), data)
            for measure, ours in zip(
                ("task_accuracy", "own_adversary_accuracy"), found, strict=True
            ):
                mean, spread = sweep[measure][place]
                print(
                    name, sweep["sensitive"], weight, measure, ours.round(3), mean, file=sys.stderr
                )
                yield abs(ours.mean() - mean), 2 * np.hypot(spread, ours.std(ddof=1))


def main() -> None:
    print("reading,misses,comparisons,mean_distance")
    with tempfile.TemporaryDirectory() as raw:
        adult.obtain(Path(raw), data_dir=None, download=False)
        for name in sys.argv[1:] or READINGS:
            distance, tolerance = np.array(list(comparisons(name, Path(raw)))).T
            print(
                f"{name},{sum(distance > tolerance)},{len(distance)},{distance.mean():.4f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

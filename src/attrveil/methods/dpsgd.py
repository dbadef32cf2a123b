"""DPSGD (Abadi et al. 2016): normal training on clipped, noisy gradients, accounted by Opacus."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Network
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import fit_adversary, plain_encoder, released_rows, with_record
from attrveil.methods.recipe import Recipe
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, train_models


class Dpsgd(Method):
    noise: float = Field(0.45, gt=0, description="Noise multiplier")
    clip: float = Field(1, gt=0, description="Largest norm of one row's gradient")
    delta: float = Field(1e-5, gt=0, lt=1, description="The δ at which ε is stated")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        from attrveil.training.private import PrivateDescent, steps_per_epoch

        # Always the plain networks: a paper's may have BatchNorm, which mixes the rows' gradients.
        plain = Recipe(hidden=task.recipe.hidden, training=task.schedule)
        f = plain.extractor(task.shape)
        h = plain.head(f.width, task.targets)
        results = train_models(
            supervised({"encoder": f, "task": h}, type(task.target)),
            [Entry(seed, task.train, task.validation) for seed in seeds],
            task.schedule,
            PrivateDescent(self.noise, self.clip),
            task.checkpoint("task"),
        )
        rate = 1 / steps_per_epoch(len(task.train.x), task.schedule.batch_size)
        facts = {"epsilon": self.epsilon(rate, results[0].steps)}
        encoders = []
        for seed, result in zip(seeds, results, strict=True):
            trunk, head = Network.of(f, result.net["encoder"]), Network.of(h, result.net["task"])
            adversary = fit_adversary(task, released_rows(task, seed, trunk))
            encoder = with_record(plain_encoder(task, trunk, head, adversary), result.curve)
            encoders.append(replace(encoder, facts=facts))
        return encoders

    def epsilon(self, rate: float, steps: int) -> float:
        """The privacy loss of all the steps taken, including those after the kept epoch."""
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from opacus.accountants import RDPAccountant  # seconds to import

        accountant = RDPAccountant()
        for _ in range(steps):
            accountant.step(noise_multiplier=self.noise, sample_rate=rate)
        return float(accountant.get_epsilon(self.delta))

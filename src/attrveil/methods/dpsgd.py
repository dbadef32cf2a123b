"""DPSGD (Abadi et al. 2016): normal training on clipped, noisy gradients, accounted by Opacus."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Network
from attrveil.methods.shared.base import Method, Task
from attrveil.methods.shared.frozen import assemble, fit_adversaries, released
from attrveil.networks.blueprints import Mlp
from attrveil.training.game import classification
from attrveil.training.loop import Entry, train
from attrveil.training.private import PrivateDescent, steps_per_epoch


class Dpsgd(Method):
    noise: float = Field(0.45, gt=0, description="Noise multiplier")
    clip: float = Field(1, gt=0, description="Largest norm of one row's gradient")
    delta: float = Field(1e-5, gt=0, lt=1, description="The δ at which ε is stated")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        f = replace(task, focal=None).extractor()  # the focal paper's BatchNorm would mix rows
        h = Mlp((f.width,), outputs=task.targets)
        results = train(
            classification({"encoder": f, "task": h}),
            [Entry(seed, task.train, task.validation) for seed in seeds],
            task.schedule,
            PrivateDescent(self.noise, self.clip),
            task.checkpoint("task"),
        )
        rate = 1 / steps_per_epoch(len(task.train.x), task.schedule.batch_size)
        facts: dict[str, float | str] = {"epsilon": self.epsilon(rate, results[0].steps)}
        trunks = [Network.of(f, result.net["encoder"]) for result in results]
        heads = [(Network.of(h, result.net["task"]),) for result in results]
        adversaries = fit_adversaries(task, released(task, seeds, trunks))
        return [
            replace(assemble(task, *parts), facts=facts)
            for parts in zip(trunks, heads, adversaries, results, strict=True)
        ]

    def epsilon(self, rate: float, steps: int) -> float:
        """For all steps taken, not only those up to the kept epoch."""
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from opacus.accountants import RDPAccountant  # seconds to import

        accountant = RDPAccountant()
        for _ in range(steps):
            accountant.step(noise_multiplier=self.noise, sample_rate=rate)
        return float(accountant.get_epsilon(self.delta))

"""Which runs and seeds share a job. Each still has an output and a key of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from attrveil.pipeline import layout
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.outputs import Output
from attrveil.pipeline.run import Run


class Fit(NamedTuple):
    """One setting of a method, with one seed."""

    run: Run
    seed: int

    def output(self, step: str) -> Output:
        return self.run.model if step == "train" else self.run.attack

    def file(self, step: str) -> str:
        return self.output(step).files([self.seed])[0]


@dataclass(frozen=True)
class Bundle:
    """The work of one job of the step "train" or "attack"."""

    step: str
    rule: str
    runs: list[Run]  # of one method
    seeds: tuple[int, ...]
    turn: int  # the place of these seeds among the experiment's blocks

    @property
    def fits(self) -> list[Fit]:
        return [Fit(run, seed) for run in self.runs for seed in self.seeds]

    @property
    def stem(self) -> str:
        outputs = [Fit(run, 0).output(self.step) for run in self.runs]
        stems = [output.stem for output in outputs]
        return stems[0] if len(stems) == 1 else f"{outputs[0].name}-{digest(stems)}"

    @property
    def name(self) -> str:
        """Of its log, its checkpoints and the record of what it took."""
        return f"{self.stem}/{layout.block_name(self.seeds)}"

    def job(self, fits: list[Fit]) -> Job:
        """The job that makes these of its fits."""
        outputs = {fit.output(self.step).path: fit.output(self.step) for fit in fits}
        runs = [
            output.job.settings
            | {"out": path, "seeds": [f.seed for f in fits if f.output(self.step) is output]}
            for path, output in outputs.items()
        ]
        parts = [output.job for output in outputs.values()]
        settings = "; ".join(dict.fromkeys(fit.run.setting for fit in fits))
        title = f"{self.runs[0].experiment_name} {self.runs[0].method_name} {settings}".strip()
        return Job(self.step, {"runs": runs}, parts[0].code, title, parts)


def bundles_of(runs: Iterable[Run], step: str) -> list[Bundle]:
    taken: set[str] = set()  # two experiments may have a run in common
    grouped: dict[tuple[str, tuple[int, ...], int], list[Run]] = defaultdict(list)
    for run in runs:
        files = {seed: Fit(run, seed).file(step) for seed in run.seeds}
        seeds = tuple(seed for seed, file in files.items() if file not in taken)
        taken.update(files.values())
        size = run.experiment.resources.seeds_per_job
        for turn, start in enumerate(range(0, len(seeds), size)):
            grouped[_company(run), seeds[start : start + size], turn].append(run)
    bundles, counts = [], Counter[str]()
    for (_, seeds, turn), own in grouped.items():
        words = f"{step} {own[0].experiment_name} {own[0].method_name} {layout.block_name(seeds)}"
        counts[rule := re.sub(r"[^A-Za-z0-9]+", "_", words)] += 1
        number = f"__{counts[rule]}" if counts[rule] > 1 else ""
        bundles.append(Bundle(step, rule + number, own, seeds, turn))
    return bundles


def _company(run: Run) -> str:
    """The same for the runs that gain by one job: small networks, or settings that share work."""
    experiment, settings = run.experiment, run.model.job.settings
    is_small = not (experiment.pixels or experiment.focal)
    own = None if is_small else run.method.apart_from_weight(large=True)
    return digest([run.experiment_name, run.method_name, settings["recipe"], own])

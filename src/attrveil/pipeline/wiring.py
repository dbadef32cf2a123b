"""A plan in the terms that the Snakemake rules need: files, messages and resources.

A stem is the last part of a keyed path, and is what the rules' wildcard `run` matches.
"""

import logging
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from attrveil.errors import InputError
from attrveil.pipeline import layout, versioning
from attrveil.pipeline.experiment import Needs
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.outputs import Output
from attrveil.pipeline.plan import Plan

log = logging.getLogger(__name__)

Seeds = tuple[int, ...]
# The folders that each of the targets `data`, `train` and `attack` fills.
TARGETS = {"data": layout.DATA, "train": layout.MODELS, "attack": layout.ATTACKS}
STAGES = {"data": ["data"], "train": ["train", "attack"]}  # of dvc.yaml, with their targets


class Wiring:
    def __init__(self, plan: Plan) -> None:
        if not isinstance(plan, Plan):  # the rules that earlier releases copied pass their config
            raise InputError("This folder's rules are old. Run `attrveil init FOLDER --upgrade`.")
        self.plan, self.outputs = plan, plan.outputs
        self.runs = {output.stem: run for run in plan.runs for output in run.outputs}

    def blocks(self, step: str) -> dict[Seeds, str]:
        """For each block of seeds, a pattern matching the step's outputs that have it."""
        stems, seeds = defaultdict(list), self.plan.seeds
        for stem, run in self.runs.items():
            if self.outputs[stem].job.step == step:
                size = run.experiment.resources.seeds_per_job
                for start in range(0, len(seeds), size):
                    stems[tuple(seeds[start : start + size])].append(stem)
        return {block: "|".join(names) for block, names in stems.items()}

    def inputs(self, stem: str) -> list[str]:
        return [output.file for output in self.outputs[stem].inputs]

    def files(self, *targets: str) -> list[str]:
        return [file for output in self._of(*targets) for file in output.files(self.plan.seeds)]

    def _of(self, *targets: str) -> list[Output]:
        outputs = self.outputs.values()
        return [
            one for name in targets for one in outputs if one.parent.is_relative_to(TARGETS[name])
        ]

    def message(self, stem: str, **arguments: Any) -> str:
        return self.outputs[stem].job.message(out=self.outputs[stem].path, **arguments)

    def title(self, stem: str, seeds: Seeds) -> str:
        """What Snakemake calls the job. If its key has changed, this names the first cause."""
        block = f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"
        title = f"{self.runs[stem].title}, {block}"
        job = self.outputs[stem].job
        changes = job.history.changes(job.ingredients)
        if not changes:
            return title
        more = f", and {len(changes) - 1} more" if len(changes) > 1 else ""
        return f"{title} (changed: {changes[0]}{more})"

    def stage_keys(self) -> str:
        """One digest for each DVC stage, which changes exactly when one of its keys does."""
        keys = {stage: digest(self.files(*targets)) for stage, targets in STAGES.items()}
        keys["report"] = self.plan.report.key
        return Job("keys", {"digests": keys, "rehearsal": bool(self.plan.whole)}).message()

    def version(self, stage: str) -> str:
        return Job("version", {"stage": stage, "results": self._versioned(stage)}).message()

    def take_from_dvc(self) -> None:
        if taken := sum(versioning.take_back(stage, self._versioned(stage)) for stage in STAGES):
            log.warning("Took %d missing results from DVC's copy in %s", taken, layout.VERSIONED)

    def _versioned(self, stage: str) -> list[str]:
        """What the stage's jobs write at one stroke: a folder, or an attack's one file."""
        return [
            file if output.job.step == "attack" else file.rpartition("/")[0]
            for output in self._of(*STAGES[stage])
            for file in output.files(self.plan.seeds)
        ]

    def threads(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: self._needs(wildcards.run, step).threads

    def _needs(self, stem: str, step: str) -> Needs:
        return getattr(self.runs[stem].experiment.resources, step)

    def resources(self, step: str) -> dict[str, Callable[[Any, int], int | str | None]]:
        """Snakemake's function for each resource of the step "train", "attack" or "embed"."""

        def resource(name: str) -> Callable[[Any, int], int | str | None]:
            return lambda wildcards, attempt: self._request(wildcards.run, step, attempt)[name]

        return {name: resource(name) for name in self._request(next(iter(self.runs)), step, 1)}

    def _request(self, stem: str, step: str, attempt: int) -> dict[str, int | str | None]:
        run, config = self.runs[stem], self.plan.config
        resources, cluster = run.experiment.resources, config.cluster
        needs, growth = self._needs(stem, step), 2 ** (attempt - 1)
        neural = step == "embed" or (step == "train" and run.method.uses_gpu)
        gpu = neural and config.gpu and resources.gpu
        return {
            "mem_mb": min(needs.mem_mb * growth, cluster.max_mem_mb or sys.maxsize),
            "runtime": min(needs.minutes * growth, cluster.max_minutes or sys.maxsize),
            "gpu": int(gpu),
            "gpu_model": cluster.gpu_model if gpu else None,
            "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
            "slurm_account": cluster.account,
        }

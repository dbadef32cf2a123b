"""A plan in the terms that the Snakemake rules need: files, messages and resources.

A stem is the last part of a keyed path, and is what the rules' wildcard `run` matches.
"""

import logging
import os
import stat
import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from attrveil.errors import InputError
from attrveil.pipeline import layout, versioning
from attrveil.pipeline.bundles import Bundle, Fit, bundles_of
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.outputs import Output
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.run import Run

log = logging.getLogger(__name__)

# The folders that each of the targets `data`, `train` and `attack` fills.
TARGETS = {"data": layout.DATA, "train": layout.MODELS, "attack": layout.ATTACKS}
STAGES = {"data": ["data"], "train": ["train", "attack"]}  # of dvc.yaml, with their targets
EVERYTHING = "*"
RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "slurm_partition", "slurm_account")


class Wiring:
    def __init__(self, plan: Plan, forced: Collection[str] = ()) -> None:
        """`forced` has the files and the rules that are to run in any case, or EVERYTHING."""
        if not isinstance(plan, Plan):  # the rules that earlier releases copied pass their config
            raise InputError("This folder's rules are old. Run `attrveil init FOLDER --upgrade`.")
        self.plan, self.outputs = plan, plan.outputs
        self.runs = {output.stem: run for run in plan.runs for output in run.outputs}
        self.bundles = {step: bundles_of(plan.runs, step) for step in ("train", "attack")}
        self.forced = {Path(os.path.relpath(name)).as_posix() for name in forced}
        for step, bundles in self.bundles.items():
            for bundle in bundles:
                # A model that is made anew must be attacked anew: on a GPU it is another model.
                whole = {EVERYTHING, bundle.rule} & self.forced
                self.forced |= {
                    fit.file(step)
                    for fit in bundle.fits
                    if whole or fit.file("train") in self.forced
                }

    def pending(self, bundle: Bundle) -> list[Fit]:
        """The fits that a bundle's rule makes. Snakemake deletes a rule's outputs before it runs,
        so the finished ones are left out, unless all are finished."""
        files = [(fit, fit.file(bundle.step)) for fit in bundle.fits]
        wanted = [fit for fit, file in files if file in self.forced or not Path(file).exists()]
        return wanted or bundle.fits

    def inputs(self, stem: str) -> list[str]:
        return [output.file for output in self.outputs[stem].inputs]

    def files(self, *targets: str) -> list[str]:
        return list(self._outputs_by_file(*targets))

    def _outputs_by_file(self, *targets: str) -> dict[str, Output]:
        return {
            file: output
            for name in targets
            for run in self.plan.runs
            for output in run.outputs
            if output.parent.is_relative_to(TARGETS[name])
            for file in output.files(run.seeds)
        }

    def message(self, stem: str, **arguments: Any) -> str:
        return self.outputs[stem].job.message(out=self.outputs[stem].path, **arguments)

    def stage_keys(self) -> str:
        """One digest for each DVC stage, which changes exactly when one of its keys does."""
        keys = {stage: digest(self.files(*targets)) for stage, targets in STAGES.items()}
        keys["report"] = self.plan.report.key
        return Job("keys", {"digests": keys, "rehearsal": bool(self.plan.whole)}).message()

    def version(self, stage: str) -> str:
        return Job("version", {"stage": stage, "results": self._versioned(stage)}).message()

    def _versioned(self, stage: str) -> list[str]:
        """What the stage's jobs write at one stroke: a folder, or an attack's one file."""
        return [
            file if output.job.step == "attack" else file.rpartition("/")[0]
            for file, output in self._outputs_by_file(*STAGES[stage]).items()
        ]

    def take_from_dvc(self) -> None:
        if taken := sum(versioning.take_back(stage, self._versioned(stage)) for stage in STAGES):
            log.warning("Took %d missing results from DVC's copy in %s", taken, layout.VERSIONED)
        # DVC makes the files that it links to read-only, and Snakemake would refuse to remake them.
        for file in filter(Path.exists, map(Path, self.files(*TARGETS) if self.forced else ())):
            if not file.stat().st_mode & stat.S_IWUSR:
                file.chmod(file.stat().st_mode | stat.S_IWUSR)

    def threads(self, step: str, runs: list[Run] | None = None) -> Callable[[Any], int]:
        return lambda wildcards: self._request(step, runs, wildcards, 1)["threads"]

    def resources(self, step: str, runs: list[Run] | None = None) -> dict[str, Callable[..., Any]]:
        """Snakemake's function for each resource of the step "train", "attack" or "embed".

        The job is for these `runs`; or else for the one that its wildcard names.
        """
        request = partial(self._request, step, runs)

        def resource(name: str) -> Callable[[Any, int], Any]:
            return lambda wildcards, attempt: request(wildcards, attempt)[name]

        return {name: resource(name) for name in RESOURCES}

    def _request(
        self, step: str, runs: list[Run] | None, wildcards: Any, attempt: int
    ) -> dict[str, Any]:
        runs, config = runs or [self.runs[wildcards.run]], self.plan.config
        resources, cluster = runs[0].experiment.resources, config.cluster
        needs, growth = getattr(resources, step), 2 ** (attempt - 1)
        neural = step == "embed" or (step == "train" and runs[0].method.uses_gpu)
        gpu = neural and config.gpu and resources.gpu
        return {
            "threads": needs.threads,
            "mem_mb": min(needs.mem_mb * growth, cluster.max_mem_mb or sys.maxsize),
            "runtime": min(needs.minutes * len(runs) * growth, cluster.max_minutes or sys.maxsize),
            "gpu": int(gpu),
            "gpu_model": cluster.gpu_model if gpu else None,
            "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
            "slurm_account": cluster.account,
        }


def title_of(job: Job, seeds: Collection[int]) -> str:
    """What Snakemake calls the job. If its key has changed, this names the first cause."""
    title = f"{job.title}, {layout.seed_words(sorted(set(seeds)))}"
    causes = (part.history.changes(part.ingredients) for part in job.parts or [job])
    if not (changes := next(filter(None, causes), None)):
        return title
    more = f", and {len(changes) - 1} more" if len(changes) > 1 else ""
    return f"{title} (changed: {changes[0]}{more})"

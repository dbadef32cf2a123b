"""A plan in the terms that the Snakemake rules need: files, messages and resources.

The rules in a folder that an earlier `attrveil init` wrote call these methods, so none may go.
A stem is the last part of a keyed path, and is what the rules' wildcard `run` matches.
"""

import logging
import sys
from collections.abc import Callable
from typing import Any

from attrveil.core.disk import read_json
from attrveil.core.storage import MANIFEST
from attrveil.pipeline import console, layout, stamps, versioning
from attrveil.pipeline.experiment import Needs
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.reading import names_in
from attrveil.pipeline.usage import write_usage

log = logging.getLogger(__name__)

Seeds = tuple[int, ...]


class Wiring:
    def __init__(self, overrides: dict[str, Any]) -> None:
        self.overrides, self.plan = overrides, Plan(overrides)
        self.report_folder = layout.REPORTS / self.plan.config.preset
        self.runs = {output.stem: run for run in self.plan.runs for output in run.outputs}
        self.outputs = {output.stem: output for run in self.plan.runs for output in run.outputs}
        versioning.warn_of_an_old_pipeline()
        if "snakemake_executor_plugin_slurm" in sys.modules:  # Snakemake loads every plugin
            from attrveil.pipeline import slurm

            slurm.install()

    def blocks(self, output: str) -> dict[Seeds, str]:
        """For each block of seeds, a pattern matching the models or attacks that have it."""
        stems: dict[Seeds, list[str]] = {}
        seeds = self.plan.seeds
        for stem, run in self.runs.items():
            if stem == getattr(run, output).stem:
                size = run.experiment.resources.seeds_per_job
                for start in range(0, len(seeds), size):
                    stems.setdefault(tuple(seeds[start : start + size]), []).append(stem)
        return {block: "|".join(names) for block, names in stems.items()}

    def inputs(self, stem: str) -> list[str]:
        return [output.file for output in self.outputs[stem].inputs]

    def data_file(self, stem: str) -> str:
        return self.runs[stem].data.file

    def model_files(self, stem: str, seeds: Seeds) -> list[str]:
        return [f"{layout.seed_folder(self.runs[stem].model.path, s)}/{MANIFEST}" for s in seeds]

    def targets(self, stage: str) -> list[str]:
        """Every file of the preset in the stage "data", "models" or "attacks"."""
        seeds = tuple(self.plan.seeds)
        files: list[str] = []
        for run in self.plan.runs:
            if stage == "data":
                files += [output.file for output in run.data.lineage()]
            elif stage == "models":
                files += self.model_files(run.model.stem, seeds)
            else:
                files += [str(layout.seed_file(run.attack.path, seed)) for seed in seeds]
                files += [run.analysis.file] if run.analysis else []
        return list(dict.fromkeys(files))

    def message(self, stem: str, **arguments: Any) -> str:
        return self.outputs[stem].job.message(out=self.outputs[stem].path, **arguments)

    def download(self, stem: str) -> str:
        where = self.plan.config.model_dump(mode="json", include={"data_dir", "download"})
        return self.message(stem, **where)

    def embed(self, stem: str) -> str:
        return self.message(stem, checkpoints=str(layout.CHECKPOINTS / stem))

    def train(self, stem: str, seeds: Seeds) -> str:
        checkpoints = layout.checkpoint_folder(stem, seeds)
        return self.message(stem, seeds=seeds, checkpoints=str(checkpoints))

    def figures(self) -> list[str]:
        """The figures that Snakemake's own report shows."""
        if self.plan.whole:
            return []
        papers = [experiment.paper for experiment in self.plan.experiments.values()]
        return sorted({"privacy-utility", *(name for paper in papers for name in paper.figures)})

    def aggregate(self) -> str:
        return self.plan.aggregate.job.message(out=f"{self.plan.aggregate.path}.json")

    def report(self) -> str:
        return self.plan.report.message(out=str(self.report_folder), key=self.plan.report.key)

    def prune(self) -> str:
        return Job("prune", {}).message(overrides=self.overrides)

    def version(self, stage: str) -> str:
        return Job("version", {"stage": stage, "results": self._versioned(stage)}).message()

    def take_from_dvc(self) -> None:
        if taken := sum(versioning.take_back(s, self._versioned(s)) for s in ("data", "train")):
            log.warning("Took %d missing results from DVC's copy in %s", taken, layout.VERSIONED)

    def _versioned(self, stage: str) -> list[str]:
        """What the stage's jobs write at one stroke: a folder, or an attack's one file."""
        files = self.targets("data" if stage == "data" else "models")
        if stage == "train":
            files += self.targets("attacks")
        return [
            file if file.rpartition("/")[2].startswith("seed-") else file.rpartition("/")[0]
            for file in files
        ]

    def stage_keys(self) -> str:
        """One digest for each DVC stage, which changes exactly when one of its keys does."""
        keys = {
            "data": digest(self.targets("data")),
            "train": digest(self.targets("models") + self.targets("attacks")),
            "report": self.plan.report.key,
        }
        return Job("keys", {"digests": keys, "rehearsal": bool(self.plan.whole)}).message()

    def stamp(self) -> str:
        """The file whose presence says that the report on disk is the current one."""
        return str(stamps.stamp_for(self.report_folder, self.plan.report.key))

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

    def farewell(self) -> str:
        others = [n for n in names_in(layout.CONFIG / "presets") if n != self.plan.config.preset]
        usage = layout.LOGS / f"usage-{self.plan.config.preset}.csv"
        write_usage(list(self.outputs), usage)
        record = read_json(self.report_folder / stamps.RECORD, layout.FORMAT_VERSION)
        chosen = self.report_folder / "tables" / "chosen.csv"
        return (
            f"\n{record.get('summary') or console.headlines(chosen)}\n"
            f"Trained on: {', '.join(record['train']['devices'])}. "
            f"Each job's time and memory: {usage}\n"
            f"The report is {self.report_folder / 'index.html'}\n"
            f"Other presets: {', '.join(others) or 'none'}. Choose one with --config preset=NAME."
        )

"""From config to the jobs of a preset and the keyed paths of their outputs."""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from attrveil.core.dataset import target_and_attribute
from attrveil.core.settings import Model, validated
from attrveil.errors import InputError, located, unknown
from attrveil.files.yaml_files import read_yaml
from attrveil.methods.base import Method
from attrveil.methods.registry import METHODS, find_method
from attrveil.papers.published import Published
from attrveil.pipeline import layout
from attrveil.pipeline.bundles import bundles_of
from attrveil.pipeline.config import Config, Preset, find_yaml, merged
from attrveil.pipeline.costs import rehearsals, share_of
from attrveil.pipeline.experiment import Experiment, sweep
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.outputs import Output, dataset_output
from attrveil.pipeline.run import Run
from attrveil.training.schedule import Schedule

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
TEMPLATES = ("report/templates/*.*", "papers/*/templates/*.*")


class Plan:
    """Reads and checks all of a preset's config, so that no job starts on a mistake."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        config_path = layout.CONFIG / "config.yaml"
        given = merged(read_yaml(config_path), overrides)
        with located(f"{config_path} or --config"):
            self.config = validated(Config, given)
            preset_path = find_yaml(layout.CONFIG / "presets", self.config.preset, "preset")
        self.preset = _read(Preset, preset_path)

        self.experiments: dict[str, Experiment] = {}
        self.runs: list[Run] = []
        for name, entry in self.preset.experiments.items():
            given, place = _with_used_file(entry, f"{preset_path}, experiment {name}")
            with located(place):
                self.experiments[name] = experiment = validated(Experiment, given)
                seeds = self.config.seeds or experiment.seeds or self.preset.seeds
                self.runs += _runs(name, experiment, seeds, self.config.data_dir)
        self.published = _read(Published, layout.CONFIG / "published.yaml")
        self.whole = _rehearsed(self.preset.rehearses, overrides) if self.preset.rehearses else None
        if self.whole:
            self.runs = [run for bundle in rehearsals(self.whole.runs) for run in bundle.runs]

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """Those of all runs, by stem."""
        return {output.stem: output for run in self.runs for output in run.outputs}

    @property
    def stems(self) -> list[str]:
        """Those of the outputs, and of the jobs that make several."""
        bundles = (one for step in ("train", "attack") for one in bundles_of(self.runs, step))
        return list(dict.fromkeys([*self.outputs, *(bundle.stem for bundle in bundles)]))

    @property
    def figures(self) -> list[str]:
        """Those that Snakemake's own report shows."""
        shown = (("privacy-utility", *one.paper.figures) for one in self.experiments.values())
        return sorted({name for names in shown for name in names})

    @cached_property
    def aggregate(self) -> Output:
        datasets = {run.experiment_name: run.data.path for run in self.runs}
        runs = [
            [run.columns(), run.seeds, run.attack.path, run.analysis.path if run.analysis else None]
            for run in self.runs
        ]
        settings = {"runs": runs, "datasets": list(datasets.items())}
        job = Job("aggregate", settings, title=self.config.preset)
        return Output(job, layout.AGGREGATES, self.config.preset)

    @cached_property
    def report(self) -> Job:
        shared = {"aggregate": f"{self.aggregate.path}.json", "templates": _templates_digest()}
        if self.whole:
            return Job("costs", shared | self._costs(self.whole), title=self.config.preset)
        experiments = {
            run.experiment_name: self.experiments[run.experiment_name] for run in self.runs
        }
        study = {
            "preset": self.config.preset,
            "description": self.preset.description,
            "headline_budget": self.preset.headline_budget,
            "tolerance": self.preset.tolerance.model_dump(),
            "experiments": {
                name: experiment.model_dump(mode="json", exclude={"resources", "version", "seeds"})
                for name, experiment in experiments.items()
            },
        }
        chapters: dict[str, list[str]] = {}
        for name, experiment in experiments.items():
            chapters.setdefault(experiment.paper.chapter, []).append(name)
        settings = {
            "study": study,
            "chapters": list(chapters.items()),
            "published": self.published.model_dump(mode="json"),
        }
        return Job("report", shared | settings, list(chapters), self.config.preset)

    def _costs(self, whole: "Plan") -> dict[str, Any]:
        jobs = [
            {"experiment": first.run.experiment_name, "method": first.run.method_name}
            | {"uses_gpu": first.run.method.uses_gpu, "share": share_of(bundle, whole.runs)}
            | {"stem": bundle.stem, "data": first.run.data.path}
            | {"model": first.file("train"), "attack": first.file("attack")}
            for bundle in rehearsals(whole.runs)
            for first in bundle.fits[:1]
        ]
        data = sorted({output.path for run in self.runs for output in run.data.lineage()})
        return {"whole": whole.config.preset, "jobs": jobs, "data": data}


def _rehearsed(name: str, overrides: dict[str, Any]) -> Plan:
    if _read(Preset, find_yaml(layout.CONFIG / "presets", name, "preset to rehearse")).rehearses:
        raise InputError(f"the preset {name} is itself a rehearsal, and cannot be rehearsed")
    return Plan(overrides | {"preset": name})


def _templates_digest() -> str:
    paths = sorted(path for pattern in TEMPLATES for path in PACKAGE.glob(pattern))
    return digest([path.read_text("utf-8") for path in paths])


def _read(model: type[Model], path: Path) -> Model:
    given = read_yaml(path)
    with located(path):
        return validated(model, given)


def _with_used_file(entry: dict[str, Any], place: str) -> tuple[dict[str, Any], str]:
    """An experiment's keys laid over those of the file that it uses, and where they come from."""
    if "use" not in entry:
        return entry, place
    changes = dict(entry)
    with located(place):
        used = find_yaml(layout.CONFIG / "experiments", changes.pop("use"), "experiment")
    return merged(read_yaml(used), changes), f"{place} (or {used})"


def _runs(
    name: str, experiment: Experiment, seeds: tuple[int, ...], data_dir: Path | None
) -> Iterator[Run]:
    data = dataset_output(experiment, data_dir)
    target, attribute = target_and_attribute(experiment.labels)
    kinds = {listed: _kind(listed, experiment.aliases) for listed in experiment.methods}
    chosen = experiment.only or tuple(experiment.methods)
    for method_name in chosen:
        if method_name not in experiment.methods:
            raise unknown("method in `only`", method_name, experiment.methods)

    if (baseline := experiment.selection.baseline) and baseline not in chosen:
        raise unknown("method in `selection.baseline`", baseline, chosen)

    for method_name, sweeps in experiment.methods.items():
        with located(f"methods.{method_name}"):
            # A mistake counts even if `only` skips it.
            variants = _distinct_variants(kinds[method_name], sweeps)
            scheduled = [experiment.with_training(training) for _, training in variants]
            if method_name not in chosen:
                if method_name not in METHODS:
                    log.warning("%s: `only` leaves out your method %s", name, method_name)
                continue
            for method, _ in variants:
                method.refuse_unsuitable(target, attribute, experiment.pixels)
        for index, (method, training) in enumerate(variants):
            yield Run(
                name, scheduled[index], method_name, method, data, index == 0, training, seeds
            )


def _kind(name: str, aliases: dict[str, str]) -> type[Method]:
    meant = aliases.get(name, name)
    if meant in METHODS or ":" in meant:
        return find_method(meant)
    if "." in meant:
        raise InputError(f"the method '{meant}' needs a colon, as in `module:Class`")
    raise unknown("method", meant, [*METHODS, *aliases.keys() - {name}])


def _distinct_variants(
    kind: type[Method], sweeps: list[dict[str, Any]]
) -> list[tuple[Method, dict[str, Any]]]:
    """Each setting of the method, with what it changes of the experiment's `training`."""
    variants: list[tuple[Method, dict[str, Any]]] = []
    for given in map(dict, sweeps):
        training = {} if "training" in kind.model_fields else given.pop("training", {})
        if not isinstance(training, dict):
            raise InputError("training: should be a mapping, such as {epochs: [10, 20]}")
        methods = [validated(kind, settings) for settings in sweep(kind, given)]
        variants += product(methods, sweep(Schedule, training))
    return [variant for index, variant in enumerate(variants) if variant not in variants[:index]]

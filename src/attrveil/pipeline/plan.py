"""From config to the jobs of a preset and the keyed paths of their outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from attrveil.errors import InputError, unknown
from attrveil.methods.shared.base import Method
from attrveil.methods.shared.registry import find_method
from attrveil.pipeline import layout
from attrveil.pipeline.config import Config, Preset
from attrveil.pipeline.experiment import Experiment, sweep
from attrveil.pipeline.job import Job, digest
from attrveil.pipeline.outputs import Output, dataset_output
from attrveil.pipeline.reading import find_yaml, merged, read_yaml
from attrveil.report.published import Published
from attrveil.settings import located

TEMPLATES = Path(__file__).parents[1] / "report" / "templates"


@dataclass(frozen=True)
class Run:
    """One setting of one method in one experiment, for all seeds."""

    experiment_name: str
    experiment: Experiment
    method_name: str
    method: Method
    setting: str
    data: Output
    first: bool  # of its method in its experiment, which the report takes as the main setting

    @cached_property
    def model(self) -> Output:
        kind = type(self.method)
        settings = {
            "data": self.data.path,
            "method": f"{kind.__module__}:{kind.__qualname__}",
            "settings": self.method.model_dump(mode="json", by_alias=True),
            **self.experiment.model_dump(
                include={"hidden", "training", "focal", "quantised_codes"}
            ),
        }
        name = f"{self.data.name}-{self.method_name.rpartition(':')[2]}"
        return Output(Job("train", settings, [kind.__module__]), layout.MODELS, name)

    @cached_property
    def attack(self) -> Output:
        return Output(Job("attack", self._subject()), layout.ATTACKS, self.model.name)

    @cached_property
    def analysis(self) -> Output | None:
        if not (self.experiment.focal and self.method.analysed):
            return None
        full = self.first and self.method_name == "focal-entropy"
        job = Job("analyse", self._subject() | {"full": full})
        return Output(job, layout.ATTACKS, f"{self.model.name}-analysis", layout.ANALYSIS)

    def _subject(self) -> dict[str, Any]:
        focal = self.experiment.focal
        return {
            "data": self.data.path,
            "model": self.model.path,
            "method": self.model.job.settings["method"],
            "probes": focal and {"dropout": focal.dropout, "epochs": focal.probe_epochs},
        }

    @property
    def outputs(self) -> list[Output]:
        return [*self.data.lineage(), self.model, self.attack, *filter(None, [self.analysis])]

    @property
    def title(self) -> str:
        return f"{self.experiment_name} {self.method_name} {self.setting}".strip()

    def columns(self) -> dict[str, Any]:
        """What names this run in the results."""
        return {
            "experiment": self.experiment_name,
            "dataset": Path(self.experiment.dataset).name,
            "sensitive": self.experiment.sensitive,
            "method": self.method_name,
            "setting": self.setting,
            "lambda": self.model.job.settings["settings"].get("lambda"),
            "settings": self.model.job.settings["settings"],
        }


class Plan:
    """Reads and checks all of a preset's config, so that no job starts on a mistake."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        path = layout.CONFIG / "config.yaml"
        given = merged(read_yaml(path), overrides)
        with located(f"{path} or --config"):
            self.config = Config.model_validate(given)
            path = find_yaml(layout.CONFIG / "presets", self.config.preset, "preset")
        given = read_yaml(path)
        with located(path):
            self.preset = Preset.model_validate(given)
        self.seeds = list(range(self.config.seeds or self.preset.seeds))

        self.experiments: dict[str, Experiment] = {}
        self.runs: list[Run] = []
        for name, entry in self.preset.experiments.items():
            changes, place = dict(entry), f"{path}, experiment {name}"
            if "use" in changes:
                with located(place):
                    used = find_yaml(
                        layout.CONFIG / "experiments", changes.pop("use"), "experiment"
                    )
                changes, place = merged(read_yaml(used), changes), f"{place} (or {used})"
            with located(place):
                self.experiments[name] = Experiment.model_validate(changes)
                self.runs += _runs(name, self.experiments[name], self.config.data_dir)

        given = read_yaml(path := layout.CONFIG / "published.yaml")
        with located(path):
            self.published = Published.model_validate(given)

    @cached_property
    def aggregate(self) -> Output:
        datasets = {run.experiment_name: run.data.path for run in self.runs}
        settings = {
            "runs": [
                [r.columns(), r.attack.path, r.analysis and r.analysis.path] for r in self.runs
            ],
            "seeds": self.seeds,
            "datasets": list(datasets.items()),
        }
        return Output(Job("aggregate", settings), layout.AGGREGATES, self.config.preset)

    @cached_property
    def report(self) -> Job:
        study = {
            "preset": self.config.preset,
            "description": self.preset.description,
            "seeds": len(self.seeds),
            "headline_budget": self.preset.headline_budget,
            "tolerance": self.preset.tolerance.model_dump(),
            "experiments": {
                name: experiment.model_dump(mode="json", exclude={"resources", "version"})
                for name, experiment in self.experiments.items()
            },
        }
        settings = {
            "aggregate": f"{self.aggregate.path}.json",
            "study": study,
            "published": self.published.model_dump(mode="json"),
            "templates": digest([p.read_text("utf-8") for p in sorted(TEMPLATES.glob("*.*"))]),
        }
        return Job("report", settings)


def _runs(name: str, experiment: Experiment, data_dir: Path | None) -> Iterator[Run]:
    data = dataset_output(experiment, data_dir)
    for method_name in experiment.only or ():
        if method_name not in experiment.methods:
            raise unknown("method in `only`", method_name, experiment.methods)

    for method_name, given in experiment.methods.items():
        kind = find_method(method_name)
        with located(f"methods.{method_name}"):
            methods = [
                kind.model_validate(settings)
                for settings in chain(*(sweep(kind, g) for g in given))
            ]
            if experiment.only and method_name not in experiment.only:
                continue
            for method in methods:
                if objection := method.objection(experiment.labels, experiment.pixels):
                    raise InputError(objection)
        for index, method in enumerate(methods):
            if method not in methods[:index]:
                yield Run(
                    name, experiment, method_name, method, _label(method), data, first=index == 0
                )


def _label(method: Method) -> str:
    """The settings that config spells out. Lists, such as budgets, name releases instead."""
    values = method.model_dump(by_alias=True, exclude_unset=True)
    return " ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in values.items()
        if value is not None and not isinstance(value, tuple | list)
    )

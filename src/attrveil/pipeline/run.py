"""A run, and the jobs that train, attack and analyse it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from attrveil.core.calls import Call
from attrveil.core.storage import MANIFEST
from attrveil.methods.base import Method
from attrveil.pipeline import layout
from attrveil.pipeline.experiment import Experiment
from attrveil.pipeline.job import Job
from attrveil.pipeline.outputs import Output


@dataclass(frozen=True)
class Run:
    """One setting of one method in one experiment, for all of its seeds."""

    experiment_name: str
    experiment: Experiment
    method_name: str
    method: Method
    data: Output
    main: bool  # whether this is the method's first setting, which gets the full analysis
    own_training: dict[str, Any]  # what this run changes of the experiment's `training`
    seeds: tuple[int, ...]
    most_rows: int | None = None  # that train, in a rehearsal

    @cached_property
    def model(self) -> Output:
        given = self.experiment.model_dump(mode="json", include={"hidden", "training"})
        given["max_leak"] = self.experiment.selection.epoch_limit
        recipe = self.experiment.paper.recipe(given, self.method_name, self.main)
        settings = {
            "data": self.data.path,
            "most_rows": self.most_rows,
            "method": self._method_call,
            "recipe": recipe,
            "quantised_codes": self.experiment.quantised_codes,
        }
        job = Job("train", settings, [self._method_call["code"], recipe["code"]], self.title)
        name = f"{self.data.name}-{self.method_name.rpartition(':')[2]}"
        return Output(job, layout.MODELS, name, f"seed-{{seed}}/{MANIFEST}", (self.data,))

    @cached_property
    def attack(self) -> Output:
        protocol, own = self.experiment.paper.protocol(), self.experiment.attackers
        protocol["arguments"]["attackers"] = list(own)
        job = self._job_on_model("attack", "protocol", protocol, *own)
        return Output(job, layout.ATTACKS, self.model.name, "seed-{seed}.json", (self.data,))

    @cached_property
    def analysis(self) -> Output | None:
        call = self.experiment.paper.analysis(self.method_name, self.main)
        if call is None:
            return None
        job = self._job_on_model("analyse", "analysis", call)
        job.settings["seed"] = self.seeds[0]
        name = f"{self.model.name}-analysis"
        return Output(job, layout.ATTACKS, name, layout.ANALYSIS, (self.data,))

    @property
    def outputs(self) -> list[Output]:
        outputs = [*self.data.lineage(), self.model, self.attack]
        return [*outputs, self.analysis] if self.analysis else outputs

    @property
    def given(self) -> dict[str, str]:
        """The settings that config spells out. Lists, such as budgets, name releases instead."""
        values = self.method.model_dump(by_alias=True, exclude_unset=True)
        values |= {f"training.{key}": value for key, value in self.own_training.items()}
        return {
            key: f"{value:g}" if isinstance(value, float) else str(value)
            for key, value in values.items()
            if value is not None and not isinstance(value, tuple | list)
        }

    @property
    def setting(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.given.items())

    @property
    def title(self) -> str:
        return f"{self.experiment_name} {self.method_name} {self.setting}".strip()

    def columns(self) -> dict[str, Any]:
        """What names this run in the results."""
        settings = self._method_call["arguments"]
        return {
            "experiment": self.experiment_name,
            "dataset": Path(self.experiment.dataset).name,
            "sensitive": self.experiment.sensitive,
            "method": self.method_name,
            "setting": self.setting,
            "lambda": settings.get("lambda"),
            "settings": settings | ({"training": self.own_training} if self.own_training else {}),
            "given": self.given,
            "own_training": bool(self.own_training),
            "ablation": self.method.is_ablation,
            "adversarial": self.method.has_adversary,
            "about": (type(self.method).__doc__ or "").strip().partition("\n")[0],
        }

    @cached_property
    def _method_call(self) -> Call:
        kind = type(self.method)
        arguments = self.method.model_dump(mode="json", by_alias=True)
        return Call(code=f"{kind.__module__}:{kind.__qualname__}", arguments=arguments)

    def _job_on_model(self, step: str, role: str, call: Call, *code: str) -> Job:
        settings: dict[str, Any] = {"data": self.data.path, "model": self.model.path, role: call}
        settings["most_rows"] = self.most_rows
        # The method's module may define classes that the saved encoder is made of.
        return Job(step, settings, [self._method_call["code"], call["code"], *code], self.title)

"""Every method of an experiment at its chosen setting, beside a baseline."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from attrveil.report.chapter import Finding
from attrveil.report.results import Results, method_name
from attrveil.report.selection import USUAL_BASELINE, Selection, validation_leak
from attrveil.report.tables import Table, ceiling, measure, number
from attrveil.report.verdicts import gap, signed


@dataclass(frozen=True)
class Comparison:
    results: Results
    experiment: str

    @cached_property
    def selection(self) -> Selection:
        return Selection(**self.results.study["experiments"][self.experiment].get("selection", {}))

    def candidates(self, method: str) -> pd.DataFrame:
        """The method's own releases, less any ablation. A budget is not tuned, but named."""
        means = self.results.means
        own = means[(means["experiment"] == self.experiment) & (means["method"] == method)]
        headline = f"budget={self.results.study['headline_budget']:g}"
        for preferred in (
            ~own["release"].str.endswith("quantised"),
            ~own["ablation"],
            own["release"] == headline,
        ):
            narrower = own[preferred.loc[own.index]]
            own = narrower if len(narrower) else own
        return own

    def tuned(self, method: str, release: str | None = None) -> pd.Series | None:
        own = self.candidates(method)
        return self.selection.choose(own[own["release"] == release] if release else own)

    @cached_property
    def chosen(self) -> dict[str, pd.Series]:
        """By method. One that failed at every setting is left out."""
        means = self.results.means
        methods = means.loc[means["experiment"] == self.experiment, "method"].unique()
        return {name: row for name in methods if (row := self.tuned(name)) is not None}

    @property
    def baseline(self) -> pd.Series | None:
        named = self.chosen.get(self.selection.baseline or USUAL_BASELINE)
        return next(iter(self.chosen.values()), None) if named is None else named

    def table(self) -> Table:
        baseline, rows = self.baseline, []
        for method, row in self.chosen.items():
            gaps = [
                "baseline" if row is baseline else signed(gap(self.results, row, baseline, name))
                for name in ("task_accuracy", "attack_accuracy")
            ]
            rows.append(
                [
                    *(row["label"], row["release"], str(self.settings_given(method))),
                    *(number(row["validation_task_accuracy"]), number(validation_leak(row))),
                    *(measure(row, "task_accuracy"), measure(row, "attack_accuracy")),
                    *(number(row["task_only_accuracy"]), number(row["attack_advantage"])),
                    *(ceiling(row["certified_advantage"]), *gaps, row["trouble"]),
                ]
            )
        header = [
            *("Method", "Release", "Settings given", "Validation: task"),
            *("Validation: attack over floor", "Task accuracy", "Fresh attack", "Task-only floor"),
            *("Attack's advantage", "Certified advantage", "Δ task", "Δ attack", "Trouble"),
        ]
        caption = (
            f"{self.selection.sentence} The other figures are on test rows. Δ is the difference "
            "from the baseline, paired by seed. Its 95% interval is over the seeds, which share "
            "their test rows."
        )
        return Table(caption, header, rows, labels=2).without_blank_columns()

    def settings_given(self, method: str) -> int:
        return int(self.candidates(method)["setting"].nunique())

    def finding(self) -> Finding:
        def described(rows: list[pd.Series]) -> str:
            ranked = sorted(rows, key=lambda row: -row["task_accuracy"])
            return "; ".join(
                f"{method_name(row['method'])} {row['task_accuracy']:.1%} and "
                f"{row['attack_accuracy']:.1%}"
                for row in ranked
            )

        limit, rows = self.selection.max_leak, list(self.chosen.values())
        within = [
            row for row in rows if row["attack_accuracy"] - row["task_only_accuracy"] <= limit
        ]
        beyond = [row for row in rows if not any(row is one for one in within)]
        groups = {
            f"The attack gains at most {limit:g} over the predicted target alone": within,
            f"The attack gains more than {limit:g} over the predicted target alone": beyond,
        }
        claim = (
            f"{self.results.title(self.experiment)}: each method's task accuracy and attack "
            "accuracy, at its chosen setting."
        )
        return Finding(claim, [f"{said}: {described(own)}." for said, own in groups.items() if own])

"""Every method of an experiment at its chosen setting, beside a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK, ceiling, number
from attrveil.report.chapter import Finding
from attrveil.report.results import RUN, Results, plain_name
from attrveil.report.selection import USUAL_BASELINE, Selection, validation_leak
from attrveil.report.text_table import TextTable, measure
from attrveil.report.verdicts import beats, gap, signed

LEAST_LEAD = 0.01  # in task accuracy over a constant guess, for a release to be of any use
PAIRED = ("task_accuracy", "attack_accuracy", "attack_advantage")
BEATING = {True: "beats", False: "does not beat", None: "is not shown to beat"}


@dataclass(frozen=True)
class Comparison:
    results: Results
    experiment: str

    @cached_property
    def selection(self) -> Selection:
        return Selection(**self.results.study["experiments"][self.experiment].get("selection", {}))

    def candidates(self, method: str) -> pd.DataFrame:
        """The method's own releases, less any ablation. A budget is not tuned, but named."""
        return self._candidates.get(method, self.results.means[:0])

    @cached_property
    def _candidates(self) -> dict[str, pd.DataFrame]:
        means = self.results.means[self.results.means["experiment"] == self.experiment]
        return {method: self._preferred(own) for method, own in means.groupby("method", sort=False)}

    def _preferred(self, own: pd.DataFrame) -> pd.DataFrame:
        headline = f"budget={self.results.study['headline_budget']:g}"
        for preferred in (
            ~own["quantised"],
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
        return {name: row for name in self._candidates if (row := self.tuned(name)) is not None}

    def each_release(self, *methods: str) -> list[pd.Series]:
        """Like `chosen`, but a latent's mean and its sample both have a row."""
        rows = []
        for method in methods or self.chosen:
            own = self.candidates(method)
            releases = [None] if own["finite"].any() else own["release"].unique()
            rows += [self.tuned(method, release) for release in releases]
        return [row for row in rows if row is not None]

    @property
    def best(self) -> pd.Series | None:
        """The best release of any use that does not need the attribute, by validation rows."""
        rows = [row for row in self.chosen.values() if pd.isna(row["guarantee"])]
        useful = [row for row in rows if self.is_of_use(row["validation_task_accuracy"])]
        rule = Selection(max_leak=self.selection.max_leak)
        return rule.choose(pd.DataFrame(useful)) if useful else None

    @property
    def baseline(self) -> pd.Series | None:
        named = self.chosen.get(self.selection.baseline or USUAL_BASELINE)
        return next(iter(self.chosen.values()), None) if named is None else named

    @property
    def constant(self) -> float:
        """The task accuracy of always guessing the commonest class."""
        return self.results.datasets[self.experiment]["constant_accuracy"]

    def is_of_use(self, task_accuracy: float) -> bool:
        return task_accuracy >= self.constant + LEAST_LEAD

    def remarks(self, row: pd.Series) -> str:
        """What would make a chosen setting look better than it is."""
        remarks = [row["trouble"]] if row["trouble"] else []
        if validation_leak(row) > self.selection.max_leak:
            remarks.append("over the limit")
        if not self.is_of_use(row["task_accuracy"]):
            remarks.append("no use")
        return ", ".join(remarks)

    def records(self) -> Iterator[dict[str, Any]]:
        """The table's main figures as numbers, for programs."""
        for method, row in self.chosen.items():
            record = dict(row[[*RUN, *PAIRED, "certified_advantage"]])
            for name in PAIRED:
                difference = gap(self.results, row, self.baseline, name)
                ends = (f"{name}_difference{end}" for end in ("", "_low", "_high"))
                record |= zip(ends, difference, strict=True)
            yield record | {"settings": self.settings_given(method), "remarks": self.remarks(row)}

    @cached_property
    def figures(self) -> TextTable:
        rows = [
            [
                *(row["label"], row["release"], str(self.settings_given(method))),
                *(number(row["validation_task_accuracy"]), number(validation_leak(row))),
                *(measure(row, "task_accuracy"), measure(row, "attack_accuracy")),
                *(number(row["task_only_accuracy"]), number(row["attack_advantage"])),
                *(ceiling(row["certified_advantage"]), self.remarks(row) or BLANK),
            ]
            for method, row in self.chosen.items()
        ]
        titles = [
            *("Method", "Release", "Settings given", "Validation: task"),
            *("Validation: attack over floor", "Task accuracy", "Fresh attack", "Task-only floor"),
            *("Attack's advantage", "Certified advantage", "Remarks"),
        ]
        caption = (
            f"{self.selection.sentence} A budget is not chosen, but named in the preset. "
            f"“Over the limit” marks a leak above {self.selection.max_leak:g}. “No use” marks "
            f"a task accuracy under {LEAST_LEAD:g} above a constant guess's {self.constant:.3f}. "
            "The other figures are on test rows. ± is the standard deviation over the seeds, of "
            f"which there are {self.results.study['seeds']}."
        )
        return TextTable(caption, titles, rows, labels=2).without_blank_columns()

    @cached_property
    def differences(self) -> TextTable:
        def cell(row: pd.Series, name: str) -> str:
            if row is self.baseline:
                return "baseline"
            return signed(gap(self.results, row, self.baseline, name))

        rows = [
            [row["label"], row["release"], *(cell(row, name) for name in PAIRED)]
            for row in self.chosen.values()
        ]
        caption = (
            "Δ is the difference from the baseline, paired by seed. Its 95% interval is over the "
            "seeds, which share their test rows."
        )
        titles = ["Method", "Release", "Δ task", "Δ attack", "Δ advantage"]
        return TextTable(caption, titles, rows, labels=2)

    @property
    def table(self) -> TextTable:
        """Both tables as one, which is too wide for a page."""
        return self.figures.beside(self.differences)

    def settings_given(self, method: str) -> int:
        return int(self.candidates(method)["setting"].nunique())

    @property
    def is_tuned(self) -> bool:
        return any(self.settings_given(method) > 1 for method in self.chosen)

    def against_baseline(self) -> list[Finding]:
        """A finding for each method that the user has added, or has given a name."""
        aliases = self.results.study["experiments"][self.experiment].get("aliases") or {}
        baseline, found = self.baseline, []
        for method, row in self.chosen.items():
            if row is baseline or row["ablation"] or not (":" in method or method in aliases):
                continue
            task, attack, advantage = (signed(gap(self.results, row, baseline, n)) for n in PAIRED)
            evidence = (
                f"It differs by {task} in task accuracy, {attack} in the attack's accuracy, and "
                f"{advantage} in the attack's advantage."
            )
            if remarks := self.remarks(row):
                evidence += f" In the table of methods it is marked: {remarks}."
            verdict = beats(self.results, row, baseline)
            claim = (
                f"{self.results.title(self.experiment)}. {plain_name(row)} {BEATING[verdict]} "
                f"{plain_name(baseline)}."
            )
            found.append(Finding(claim, [evidence]))
        return found

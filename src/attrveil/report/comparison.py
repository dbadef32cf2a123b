"""Every method of an experiment at its chosen setting, beside a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from attrveil.core.formatting import BLANK, number
from attrveil.report import release_table as cells
from attrveil.report.names import collapsed, plain_name
from attrveil.report.results import RUN, Results
from attrveil.report.selection import USUAL_BASELINE, Selection, validation_leak
from attrveil.report.significance import beats, gap, signed
from attrveil.report.text_table import TextTable
from attrveil.report.wording import COMMON, Finding

LEAST_LEAD = 0.01  # in task accuracy over a constant guess, for a release to be of any use
PAIRED = ("task_accuracy", "attack_accuracy", "attack_advantage")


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
        is_headline = own["budgeted"] & (own["budget"] == self.results.study["headline_budget"])
        for preferred in (~own["quantised"], ~own["ablation"], is_headline):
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
        if count := collapsed(row, "task_accuracy").strip(" ()"):
            remarks += [] if count in row["trouble"] else [count]
        # Where the leak is proved to be none, a validation figure above the limit is chance.
        if validation_leak(row) > self.selection.max_leak and row["guarantee"] != "exact":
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
        columns = {
            "Settings given": lambda row: str(self.settings_given(row["method"])),
            "Validation: task": cells.mean("validation_task_accuracy"),
            "Validation: attack over floor": lambda row: number(validation_leak(row)),
            "Task accuracy": cells.with_spread("task_accuracy"),
            "Fresh attack": cells.with_spread("attack_accuracy"),
            "Task-only floor": cells.mean("task_only_accuracy"),
            "Attack's advantage": cells.mean("attack_advantage"),
            "Certified advantage": cells.bound("certified_advantage"),
            "Remarks": lambda row: self.remarks(row) or BLANK,
        }
        seeds = self.results.seeds[self.experiment]
        caption = COMMON.text("methods_table", self.selection, LEAST_LEAD, self.constant, seeds)
        return cells.table_of(caption, self.chosen.values(), columns)

    @property
    def summary(self) -> TextTable:
        """Narrow enough to stand whole in a paper."""
        columns = [cells.with_spread("task_accuracy"), cells.with_spread("attack_accuracy")]
        columns += [cells.mean("attack_advantage"), cells.bound("certified_advantage")]
        rows = [[plain_name(row), *(cell(row) for cell in columns)] for row in self.chosen.values()]
        facts = self.results.title(self.experiment), self.results.seeds[self.experiment]
        titles = ["Method", "Task accuracy", "Fresh attack", "Advantage", "Certified"]
        return TextTable(COMMON.text("summary_table", *facts), titles, rows).without_blank_columns()

    @cached_property
    def differences(self) -> TextTable:
        rows = [[row["label"], row["release"], *self._gaps(row)] for row in self.chosen.values()]
        titles = ["Method", "Release", "Δ task", "Δ attack", "Δ advantage"]
        return TextTable(COMMON.text("differences_table"), titles, rows, labels=2)

    def _gaps(self, row: pd.Series) -> list[str]:
        gaps = (gap(self.results, row, self.baseline, name) for name in PAIRED)
        return ["baseline" if row is self.baseline else signed(one) for one in gaps]

    def settings_given(self, method: str) -> int:
        return int(self.candidates(method)["setting"].nunique())

    @property
    def is_tuned(self) -> bool:
        return any(self.settings_given(method) > 1 for method in self.chosen)

    def against_baseline(self) -> Iterator[Finding]:
        """A finding for each method that the user has added, or has given a name."""
        for row in self.chosen.values():
            if row["own"] and row is not self.baseline and not row["ablation"]:
                facts = beats(self.results, row, self.baseline), self._gaps(row), self.remarks(row)
                yield COMMON.finding("against_baseline", row, self.baseline, *facts)

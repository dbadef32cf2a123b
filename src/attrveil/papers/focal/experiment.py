"""An experiment's runs, by the parts that they play in the focal paper."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report.comparison import Comparison
from attrveil.report.results import Results
from attrveil.report.selection import USUAL_BASELINE

RunName = tuple[str, str]  # method and setting
PROTOCOL_MEASURES = ["strong_probe_accuracy", "strong_probe_accuracy_sd"]
VAE_WEIGHTS = ("alpha", "elbo", "kl", "reconstruction")


@dataclass(frozen=True)
class FocalExperiment:
    results: Results
    name: str

    @property
    def config(self) -> dict[str, Any]:
        return self.results.study["experiments"][self.name]

    @cached_property
    def means(self) -> pd.DataFrame:
        means = self.results.means[self.results.means["experiment"] == self.name]
        # These columns are absent if every run failed.
        return means.reindex(columns=means.columns.union(PROTOCOL_MEASURES, sort=False))

    @cached_property
    def continuous(self) -> pd.DataFrame:
        return self.means[~self.means["finite"]]

    @cached_property
    def contenders(self) -> pd.DataFrame:
        """The continuous releases, less those that sanitise nothing under a sanitiser's name."""
        return self.continuous[~self.continuous["stripped"]]

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.results, self.name)

    def tuned(self, *methods: str) -> list[pd.Series]:
        """Each continuous release of these methods, or of all, at the setting chosen for it."""
        methods = methods or tuple(self.contenders["method"].unique())
        return self.comparison.each_release(*methods) if methods else []

    @property
    def rivals(self) -> list[pd.Series]:
        """The other uncertified protections, each at its chosen setting."""
        return [
            row
            for method, row in self.comparison.chosen.items()
            if method not in (FOCAL, PLAIN, USUAL_BASELINE)
            and not (row["finite"] or row["ablation"])
        ]

    def unsanitised(self, release: str) -> pd.Series | None:
        """The same VAE with its predictors but no sanitiser, tuned by the same rule."""
        return self.comparison.selection.choose(self._unsanitised(release))

    def twins(self, release: str) -> tuple[pd.Series, pd.Series] | None:
        """The first run of focal entropy with an unsanitised one of equal weights, and that one."""
        runs = (run for run in self.settings if run[0] == FOCAL)
        pairs = (
            (focal, without)
            for focal in self.rows(*runs, release=release)
            for _, without in self._unsanitised(release).iterrows()
            if not focal["ablation"] and have_equal_weights(focal, without)
        )
        return next(pairs, None)

    @property
    def rounded(self) -> pd.Series | None:
        """The unprotected network's release, quantised."""
        rows = self.means[(self.means["method"] == USUAL_BASELINE) & self.means["quantised"]]
        return self.comparison.selection.choose(rows)

    def _unsanitised(self, release: str) -> pd.DataFrame:
        runs = self.continuous[
            self.continuous["ablation"] & (self.continuous["release"] == release)
        ]
        return runs.loc[[settings["alpha"] > 0 for settings in runs["settings"]]]

    @cached_property
    def settings(self) -> dict[RunName, dict[str, Any]]:
        return self.means.set_index(["method", "setting"])["settings"].to_dict()

    @cached_property
    def analyses(self) -> dict[RunName, dict[str, Any]]:
        own = (a for a in self.results.analyses if a["experiment"] == self.name)
        return {(analysis["method"], analysis["setting"]): analysis for analysis in own}

    def curve(self, run: RunName, name: str) -> np.ndarray:
        """A row for each seed, and a column for each epoch."""
        return np.array([curves[name] for curves in self.analyses[run]["curves"]], float)

    @property
    def full_analysis(self) -> dict[str, Any]:
        return next((self.analyses[run] for run in self.main(FOCAL) if run in self.analyses), {})

    def main(self, *methods: str) -> list[RunName]:
        """Each method's main run: its first setting in config."""
        first = {run[0]: run for run in reversed(self.settings)}
        return [first[method] for method in methods if method in first]

    def variants(self, *keys: str) -> list[RunName]:
        """The runs that differ from focal entropy's main one in `keys` at most, in their order."""

        def rest(run: RunName) -> dict[str, Any]:
            return {key: value for key, value in self.settings[run].items() if key not in keys}

        runs = [run for run in self.settings if run[0] == FOCAL]
        runs = [run for run in runs if rest(run) == rest(runs[0])]
        return sorted(runs, key=lambda run: [self.settings[run][key] for key in keys])

    def ablation(self) -> dict[str, RunName]:
        """The runs that add focal entropy's losses one by one, keyed by the losses of each."""
        names = {(False, False): "Reconstruction", (True, False): "Reconstruction and predictors"}
        found = {}
        for run in self.variants("alpha", "beta"):
            used = (self.settings[run]["alpha"] > 0, self.settings[run]["beta"] > 0)
            if used in names:
                found[names[used]] = run
        if found:
            found["All"] = self.main(FOCAL)[0]
        return found

    def rows(self, *runs: RunName, release: str | None = None) -> list[pd.Series]:
        """The means of these runs' continuous releases."""
        return [
            row
            for run in runs
            for _, row in self.continuous.iterrows()
            if (row["method"], row["setting"]) == run and release in (None, row["release"])
        ]


def have_equal_weights(one: pd.Series, other: pd.Series) -> bool:
    """Apart from the sanitiser's."""
    return all(one["settings"].get(name) == other["settings"].get(name) for name in VAE_WEIGHTS)


def front(means: pd.DataFrame) -> pd.DataFrame:
    """The releases that no other beats in both task and attack, on validation rows."""
    order = ["validation_attack_accuracy", "validation_task_accuracy"]
    ranked = means.dropna(subset=order).sort_values(order, ascending=[True, False])
    task = ranked["validation_task_accuracy"]
    best_that_leaks_less = task.cummax().shift(fill_value=-1)
    return ranked[task > best_that_leaks_less]

"""A preset's rows of results, and their means over seeds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from attrveil.report.selection import BY

# The columns that results.csv always has, in their order.
RUN = ["experiment", "dataset", "sensitive", "method", "setting", "lambda", "release"]
RELEASE = [name for name in RUN if name != "lambda"]  # these tell releases apart, and have no gaps
MEASURES = [
    *("task_accuracy", "task_auc", "joint_error", "own_adversary_accuracy"),
    *("attack_accuracy", "attack_accuracy_low", "attack_accuracy_high"),
    *("attack_advantage", "attack_advantage_low", "attack_advantage_high"),
    *("majority_accuracy", "task_only_accuracy", "attack_advantage_given_target"),
    *("attack_advantage_given_target_low", "attack_advantage_given_target_high"),
    *("certified_accuracy", "certified_advantage", "certified_advantage_given_target"),
    *("fare_certified_advantage", "codes", "mixing", "epsilon", "own_adversary_entropy"),
    *("theorem_3_1", "theorem_3_1_exact", "js_divergence", "theorem_3_2", "theorem_3_3"),
]
REMARKS = [
    *("theorem_basis", "theorem_3_1_beaten", "theorem_3_1_exact_beaten"),
    *("attacker", "advantage_attacker", "exposed_class"),
]
COLUMNS = [*RUN, "seed", "status", *MEASURES, *REMARKS, *BY]
NESTED = ["ablation", "settings", "groups", "validation_accuracies", "probe_accuracies", "transfer"]

FEW_CLASSES = 6  # of the attribute, for a page to show each
DATASETS = {"adult": "Adult", "utkface": "UTKFace", "cifar100": "CIFAR-100", "celeba": "CelebA"}
TASKS = {
    "adult": "a high income",
    "utkface": "gender",
    "cifar100": "the superclass",
    "celeba": "40 attributes of the face",
}


@dataclass(frozen=True)
class Results:
    records: list[dict[str, Any]]
    datasets: dict[str, dict[str, Any]]  # by experiment
    study: dict[str, Any]
    analyses: list[dict[str, Any]] = field(default_factory=list)

    def of(self, experiments: list[str]) -> "Results":
        """The results of just these experiments."""
        records = [record for record in self.records if record["experiment"] in experiments]
        datasets = {name: self.datasets[name] for name in experiments}
        return replace(self, records=records, datasets=datasets)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """results.csv. Whatever a method or a protocol adds follows the fixed columns."""
        rows = pd.DataFrame(self.records).drop(columns=NESTED, errors="ignore")
        rows = rows.reindex(columns=[*COLUMNS, *rows.columns.difference(COLUMNS)])
        return rows.astype(dict.fromkeys([*MEASURES, *BY, "lambda"], float))

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The task's errors within each class of the attribute."""
        rows = [_names(r) | group for r in self.records for group in r.get("groups", [])]
        rates = ["error", "recall", "false_positive_rate"]
        columns = [*RUN, "seed", "group", "rows", *rates]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(rates, float))

    @cached_property
    def attackers(self) -> pd.DataFrame:
        rows = [
            _names(record) | {"attacker": name, "validation_accuracy": accuracy}
            for record in self.records
            for name, accuracy in record.get("validation_accuracies", {}).items()
        ]
        return pd.DataFrame(rows, columns=[*RUN, "seed", "attacker", "validation_accuracy"])

    @cached_property
    def transfer(self) -> pd.DataFrame:
        """How well the probe predicts each other target from each release."""
        rows = [_names(r) | probed for r in self.records for probed in r.get("transfer", [])]
        columns = [*RUN, "seed", "target", "accuracy", "auc", "constant_accuracy"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each release, with each measure's mean over seeds and its `<measure>_sd`."""
        added = self.rows.drop(columns=COLUMNS).select_dtypes("number")
        measures = [*MEASURES, *BY, *added]
        grouped = self.rows.groupby(RUN, sort=False, dropna=False)
        means = grouped[measures].mean().join(grouped[measures].std().add_suffix("_sd"))
        # A mean of certificates would bound no encoder in particular, so the worst is taken.
        bounds = [name for name in MEASURES if "certified" in name]
        means[bounds] = grouped[bounds].max()
        means["seeds"] = grouped["attack_accuracy"].count()
        means["trouble"] = grouped.apply(_trouble)
        means["guarantee"] = grouped["guarantee"].first() if "guarantee" in self.rows else None
        means = means.reset_index()
        means["label"] = list(map(label, means["method"], means["setting"]))
        means["finite"] = means[["certified_advantage", "certified_accuracy"]].notna().any(axis=1)
        means["budgeted"] = means["release"].str.startswith("budget=")
        means["quantised"] = means["release"].str.endswith("quantised")
        ablations = {_run(record) for record in self.records if record.get("ablation")}
        means["ablation"] = [_run(row) in ablations for _, row in means.iterrows()]
        # A run that sanitises nothing must not stand for a method whose other runs do.
        is_own_method = means.groupby(["experiment", "method"])["ablation"].transform("all")
        means["stripped"] = means["ablation"] & ~is_own_method
        return means

    def by_seed(self, release: pd.Series, measure: str) -> pd.Series:
        """What each seed gave. `release` is a row of `means`."""
        return self._seeds[tuple(release[name] for name in RELEASE)][measure]

    @cached_property
    def _seeds(self) -> dict[tuple[str, ...], pd.DataFrame]:
        return dict(iter(self.rows.set_index("seed").groupby(RELEASE)))

    def having(self, rows: pd.Series) -> "Results":
        """The results of the experiments in which this mask of `means` picks a release."""
        return self.of(list(self.means.loc[rows, "experiment"].unique()))

    def experiments(self, dataset: str | None = None) -> Iterator[tuple[str, pd.DataFrame]]:
        if not self.records:
            return
        means = self.means[self.means["dataset"] == dataset] if dataset else self.means
        yield from means.groupby("experiment", sort=False)

    def has_few_classes(self, experiment: str) -> bool:
        return self.datasets[experiment]["classes"] <= FEW_CLASSES

    def subject(self, experiment: str) -> str:
        """The name of the data that an experiment's methods are given."""
        settings = self.study["experiments"][experiment]
        name = _data_name(settings["dataset"])
        return f"{name} embeddings" if settings.get("embedding") else name

    @property
    def tasks(self) -> list[str]:
        """A sentence for each thing that the study's methods predict."""
        tasks = (
            f"On {_data_name(one['dataset'])}, the task is to predict "
            f"{one.get('target') or TASKS[one['dataset']]}."
            for one in self.study["experiments"].values()
        )
        return list(dict.fromkeys(tasks))

    def name(self, experiment: str) -> str:
        """Its subject; or its name in config, where that says more."""
        settings = self.study["experiments"][experiment]
        usual = experiment.removesuffix("-embedded") == "{dataset}-{sensitive}".format(**settings)
        return self.subject(experiment) if usual else experiment

    def title(self, experiment: str) -> str:
        hidden = self.study["experiments"][experiment]["sensitive"].replace("_", " ")
        return f"{self.name(experiment)}, hiding {hidden}"


def method_name(method: str) -> str:
    """Names are written in capitals, apart from those of our own methods and of users' classes."""
    if ":" in method:
        return method.rpartition(":")[2]
    if method == "match":  # no other method is told the attribute when it is applied
        return "match (needs attribute)"
    return method if method in ("channel", "unprotected") else method.upper()


def label(method: str, setting: str) -> str:
    short_setting = setting.replace("lambda", "λ").replace("objective=", "")
    return f"{method_name(method)} {short_setting}".strip()


def plain_name(row: pd.Series) -> str:
    """A release as a sentence names it, with the main parts of its setting and its budget."""
    details = [] if pd.isna(row["lambda"]) else [f"λ = {row['lambda']:g}"]
    details += re.findall(r"objective=(\S+)", row["setting"])
    if "codes=" in row["setting"]:
        details.append("graded")
    if row["release"] not in ("plain", "matched"):
        details.append(row["release"].replace("accuracy=", "accuracy budget ").replace("=", " "))
    return method_name(row["method"]) + (f" ({', '.join(details)})" if details else "")


def listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def _data_name(dataset: str) -> str:
    return DATASETS.get(dataset, PurePath(dataset).name)


def _run(record: Any) -> tuple[str, str, str]:
    return record["experiment"], record["method"], record["setting"]


def _names(record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in (*RUN, "seed")}


def _trouble(seeds: pd.DataFrame) -> str:
    counts = seeds.loc[seeds["status"] != "ok", "status"].value_counts()
    notes = [f"{count} of {len(seeds)} {status}" for status, count in counts.items()]
    if missing := seeds["task_accuracy"].isna().sum():
        notes.append(f"{missing} without figures")
    return ", ".join(notes)

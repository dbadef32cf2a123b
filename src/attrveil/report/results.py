"""A preset's rows of results, and their means over seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from attrveil.report.names import label
from attrveil.report.selection import BY, USUAL_BASELINE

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
# For each accuracy, the column with the share of the rows that get its commonest guess.
COMMONEST = {
    "task_accuracy": "task_commonest_share",
    "own_adversary_accuracy": "own_adversary_commonest_share",
}
COLLAPSED = 0.99  # a classifier has collapsed if that share is at least this
FURTHER = [*COMMONEST.values(), "last_epoch_task_accuracy", "validation_probe_task_accuracy"]
FURTHER += ["active_dimensions", "kl_nats", "validation_task_only_accuracy", "floor_accuracy"]
COLUMNS = [*RUN, "seed", "status", *MEASURES, *REMARKS, *BY, *FURTHER]
# What all the records of a run share, and `means` has too.
OF_RUN: dict[str, Any] = {"settings": {}, "given": {}, "about": ""}
OF_RUN |= dict.fromkeys(["own_training", "ablation", "adversarial"], False)
NESTED = [*OF_RUN, "groups", "validation_accuracies", "probe_accuracies", "transfer"]

FEW_CLASSES = 6  # of the attribute, for a page to show each
DATASETS = {"adult": "Adult", "utkface": "UTKFace", "cifar100": "CIFAR-100", "celeba": "CelebA"}


@dataclass(frozen=True)
class Results:
    records: list[dict[str, Any]]
    datasets: dict[str, dict[str, Any]]  # by experiment
    study: dict[str, Any]
    analyses: list[dict[str, Any]] = field(default_factory=list)

    def of(self, experiments: list[str]) -> "Results":
        """The results of just these experiments."""
        if experiments == list(self.datasets):  # with all that has been computed of them
            return self
        records = [record for record in self.records if record["experiment"] in experiments]
        datasets = {name: self.datasets[name] for name in experiments}
        return replace(self, records=records, datasets=datasets)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """results.csv. Whatever a method or a protocol adds follows the fixed columns."""
        rows = pd.DataFrame(self.records).drop(columns=NESTED, errors="ignore")
        rows = rows.reindex(columns=[*COLUMNS, *rows.columns.difference(COLUMNS)])
        return rows.astype(dict.fromkeys([*MEASURES, *BY, *FURTHER, "lambda"], float))

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The task's errors within each class of the attribute."""
        rates = dict.fromkeys(["error", "recall", "false_positive_rate"], float)
        return self._unnested("groups", ["group", "rows", *rates]).astype(rates)

    @cached_property
    def transfer(self) -> pd.DataFrame:
        """How well the probe predicts each other target from each release."""
        return self._unnested("transfer", ["target", "accuracy", "auc", "constant_accuracy"])

    def _unnested(self, key: str, columns: list[str]) -> pd.DataFrame:
        rows = [record | inner for record in self.records for inner in record.get(key, [])]
        return pd.DataFrame(rows, columns=[*RUN, "seed", *columns])

    @cached_property
    def attackers(self) -> pd.DataFrame:
        rows = [
            record | {"attacker": name, "validation_accuracy": accuracy}
            for record in self.records
            for name, accuracy in record.get("validation_accuracies", {}).items()
        ]
        return pd.DataFrame(rows, columns=[*RUN, "seed", "attacker", "validation_accuracy"])

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each release, with each measure's mean over seeds and its `<measure>_sd`."""
        added = self.rows.drop(columns=COLUMNS).select_dtypes("number")
        measures = [*MEASURES, *BY, *FURTHER, *added]
        grouped = self.rows.groupby(RUN, sort=False, dropna=False)
        means = grouped[measures].mean().join(grouped[measures].std().add_suffix("_sd"))
        # A mean of certificates would bound no encoder in particular, so the worst is taken.
        bounds = [name for name in MEASURES if "certified" in name]
        means[bounds] = grouped[bounds].max()
        means["seeds"] = grouped["attack_accuracy"].count()
        for measure, share in COMMONEST.items():
            means[f"{measure}_collapsed"] = grouped[share].agg(lambda s: (s >= COLLAPSED).sum())
        means["trouble"] = grouped.apply(_trouble)
        means["guarantee"] = grouped["guarantee"].first() if "guarantee" in self.rows else None
        means = means.reset_index()
        runs = {_run(record): OF_RUN | record for record in self.records}
        for name in OF_RUN:
            means[name] = [runs[_run(row)][name] for _, row in means.iterrows()]
        means["label"] = list(map(label, means["method"], means["given"]))
        means["own"] = means["method"].str.contains(":") | means["method"].isin(self.aliases)
        # Two settings can be one computation, which a tally must not count twice.
        means["repeat"] = means.duplicated(["experiment", "method", "lambda", "release", *measures])
        means["title"] = means["experiment"].map(self.title)
        means["graded"] = ["codes" in given for given in means["given"]]
        means["finite"] = means[["certified_advantage", "certified_accuracy"]].notna().any(axis=1)
        # A release's name is its key in the encoder: `budget=0.05`, `accuracy=0.7`, `quantised`.
        budgets = means["release"].str.extract(r"^(budget|accuracy)=([\d.e-]+)$")
        means["budgeted"], means["budget"] = budgets[0] == "budget", budgets[1].astype(float)
        means["quantised"] = means["release"].str.endswith("quantised")
        # A run that sanitises nothing must not stand for a method whose other runs do.
        is_own_method = means.groupby(["experiment", "method"])["ablation"].transform("all")
        means["stripped"] = means["ablation"] & ~is_own_method
        return means

    @cached_property
    def seeds(self) -> pd.Series:
        """How many each experiment has."""
        return self.rows.groupby("experiment")["seed"].nunique()

    @property
    def seed_words(self) -> str:
        least, most = self.seeds.min(), self.seeds.max()
        return f"{least} to {most} seeds" if least < most else f"{most} seed{'s' * int(most > 1)}"

    def by_seed(self, release: pd.Series, measure: str) -> pd.Series:
        """What each seed gave. `release` is a row of `means`."""
        return self._seeds[tuple(release[name] for name in RELEASE)][measure]

    @cached_property
    def _seeds(self) -> dict[tuple[str, ...], pd.DataFrame]:
        return dict(iter(self.rows.set_index("seed").groupby(RELEASE)))

    @property
    def labelled_rows(self) -> pd.DataFrame:
        return self.rows.merge(self.means[[*RUN, "label", "graded", "adversarial"]])

    @property
    def aliases(self) -> dict[str, str]:
        experiments = self.study["experiments"].values()
        return dict(pair for one in experiments for pair in one.get("aliases", {}).items())

    def best_unprotected(self, experiment: str) -> float:
        """The highest task accuracy of any model with no protection."""
        means = self.means[self.means["experiment"] == experiment]
        is_plain = means["method"].isin([USUAL_BASELINE, "unprotected"]) & ~means["quantised"]
        plain = means.loc[is_plain, "task_accuracy"]
        return pd.concat([plain, means.get("unprotected_task_accuracy")]).max()

    def experiments(self, dataset: str | None = None) -> Iterator[tuple[str, pd.DataFrame]]:
        if not self.records:
            return
        means = self.means[self.means["dataset"] == dataset] if dataset else self.means
        yield from means.groupby("experiment", sort=False)

    def has_few_classes(self, experiment: str) -> bool:
        return self.datasets[experiment]["classes"] <= FEW_CLASSES

    def subject(self, experiment: str) -> str:
        """The name of the data that an experiment's methods are given."""
        is_embedded = self.study["experiments"][experiment].get("embedding")
        return self.data_name(experiment) + (" embeddings" if is_embedded else "")

    @property
    def tasks(self) -> list[tuple[str, str | None]]:
        """The name of each dataset, with the target if the user chose it."""
        experiments = self.study["experiments"].items()
        return list(dict.fromkeys((self.data_name(n), one.get("target")) for n, one in experiments))

    def data_name(self, experiment: str) -> str:
        dataset = self.study["experiments"][experiment]["dataset"]
        return DATASETS.get(dataset, PurePath(dataset).name)

    def name(self, experiment: str) -> str:
        """Its subject; or its name in config, where that says more."""
        settings = self.study["experiments"][experiment]
        usual = experiment.removesuffix("-embedded") == "{dataset}-{sensitive}".format(**settings)
        return self.subject(experiment) if usual else experiment

    def title(self, experiment: str) -> str:
        hidden = self.study["experiments"][experiment]["sensitive"].replace("_", " ")
        return f"{self.name(experiment)}, hiding {hidden}"


def _run(record: Any) -> tuple[str, str, str]:
    return record["experiment"], record["method"], record["setting"]


def _trouble(seeds: pd.DataFrame) -> str:
    counts = seeds.loc[seeds["status"] != "ok", "status"].value_counts()
    notes = [f"{count} of {len(seeds)} {status}" for status, count in counts.items()]
    if missing := seeds["task_accuracy"].isna().sum():
        notes.append(f"{missing} without figures")
    return ", ".join(notes)

"""Attacking a user's data as it stands, or a release of it."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from attrveil.data.dataset import Dataset
from attrveil.encoders.releases import Codes, Vectors
from attrveil.errors import InputError
from attrveil.evaluation import measures
from attrveil.inputs.cohort import Cohort, Roles, gather
from attrveil.inputs.grids import unique_names
from attrveil.inputs.labels import Label
from attrveil.inputs.schema import Schema
from attrveil.protection.leaks import leak, telling_columns, unprotected_scores, usefulness
from attrveil.randomness import stream
from attrveil.report.verdicts import leak_verdict

log = logging.getLogger(__name__)

SHARES = 0.5, 0.2  # of the people train and validate the attackers
Figures = dict[str, Any]


@dataclass(frozen=True)
class Audit:
    """What the strongest attacker achieved on held-out rows, with 95% intervals.

    These are lower bounds on the leak: a failed attack is no proof of safety.
    """

    verdict: str
    attack_accuracy: float
    attack_accuracy_low: float
    attack_accuracy_high: float
    attack_advantage: float
    attack_advantage_low: float
    attack_advantage_high: float
    majority_accuracy: float
    exposed_class: str


def audit(z: ArrayLike, sensitive: ArrayLike, random_state: int = 0) -> Audit:
    """Attack a representation with a fresh panel of classifiers.

    Args:
        z: a row for each person: an array, or a DataFrame with columns of any type.
        sensitive: each row's class, of any type.
        random_state: seeds the split and the attackers.
    """
    table, labels = as_table(z), np.asarray(sensitive, object)
    if labels.shape not in ((len(table),), (len(table), 1)):
        raise InputError(f"z has {len(table)} rows, but sensitive has shape {labels.shape}")
    columns, name = list(table), unique_names([*table, "the attribute"])[-1]
    table[name] = pd.Series(labels.ravel()).infer_objects()
    cohort = gather(table, ".", Roles((Label(name),)), SHARES, random_state)
    schema, x, _, unexamined, _ = cohort.features(columns)
    [figures] = as_it_stands(cohort, schema, x, random_state)
    verdict = " ".join(leak_verdict(figures, "z", unexamined))
    return Audit(verdict, *(figures[key] for key in list(Audit.__annotations__)[1:]))


def as_table(z: Any) -> pd.DataFrame:
    if not isinstance(z, pd.DataFrame):
        array = np.asarray(z)
        if not array.ndim or not array.size:
            raise InputError(f"expected a row for each person, not an array of shape {array.shape}")
        z = pd.DataFrame(array.reshape(len(array), -1)).infer_objects()
    return z.set_axis(unique_names(z.columns), axis=1).reset_index(drop=True)


def as_it_stands(cohort: Cohort, schema: Schema, x: list[np.ndarray], seed: int) -> list[Figures]:
    """Figures for each attribute, from all the features."""
    scores = None
    if cohort.roles.target:
        of_target = cohort.dataset(x, cohort.target)
        scores = unprotected_scores(x, of_target, seed)
        for column in telling_columns(of_target, schema.places):
            if column["determines"]:
                cohort.notes.append(
                    f"The column '{column['column']}' determines the target. If it will not be "
                    "known for new rows, --drop it."
                )
    found = []
    for name, classes in cohort.attributes.items():
        log.info("Attacking '%s' in the data as it stands", name)
        data = cohort.dataset(x, classes)
        figures = usefulness(cohort.dataset(scores, classes), seed) if scores else {}
        found.append(
            figures
            | leak(data, seed)
            | {"sensitive": name, "columns": telling_columns(data, schema.places)}
        )
    return found


def as_released(
    cohort: Cohort,
    release: Vectors | Codes,
    features: list[np.ndarray],
    seed: int,
    all_new: bool = False,
) -> list[Figures]:
    """Figures for each attribute. If `all_new`, the encoder has seen no row, so all can certify."""
    rng = stream(seed, "release")
    z = [release.draw(part, rng) for part in features]
    scores = [release.predict(part, rng) for part in z]
    kept = _kept_features(cohort)
    found = []
    for name, classes in cohort.attributes.items():
        figures = {"sensitive": name} | leak(cohort.dataset(z, classes), seed)
        if cohort.roles.target:
            figures |= usefulness(cohort.dataset(scores, classes), seed)
        if isinstance(release, Codes):
            figures |= _certificates(
                cohort, release, cohort.dataset(features, classes), seed, all_new
            )
        if kept:
            log.info("Attacking '%s' with the kept columns", name)
            wide = [
                np.eye(len(release.shares), dtype=np.float32)[p]
                if isinstance(release, Codes)
                else p
                for p in z
            ]
            both = [np.hstack(pair) for pair in zip(kept, wide, strict=True)]
            alone, together = (leak(cohort.dataset(x, classes), seed) for x in (kept, both))
            # An attacker is free to ignore the release.
            best = max(alone, together, key=lambda leaked: leaked["attack_advantage"])
            figures |= {"kept_alone": alone, "kept_with_release": best}
        found.append(figures)
    return found


def _kept_features(cohort: Cohort) -> list[np.ndarray] | None:
    kept = cohort.features_of(cohort.kept)
    for name in kept.unexamined:
        cohort.notes.append(
            f"The kept column '{name}' has too many different values to be attacked in full. It "
            "may reveal the attribute outright, or let someone look a person up."
        )
    return kept.x if kept.schema.columns else None


def _certificates(
    cohort: Cohort, release: Codes, data: Dataset, seed: int, all_new: bool
) -> Figures:
    if all_new:
        parts = (data.train.take(cohort.training_people), data.validation, data.test)
        everyone = type(data.test)(*map(np.concatenate, zip(*parts, strict=True)))
        data = Dataset(data.train, data.validation, everyone, data.labels)
    probabilities = release.unmixed(data.test.x, stream(seed, "budget"))
    figures = measures.certificates(probabilities, release.mixing, data, seed)
    figures.pop("fare_certified_advantage", None)
    if not cohort.roles.target:
        del figures["certified_advantage_given_target"]
    return figures | {"certified_rows": len(data.test.a)}

"""Attacking a user's data as it stands, or a release of it."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from attrveil.data.dataset import Dataset, Split
from attrveil.encoders.releases import Codes, Vectors
from attrveil.evaluation import measures
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.schema import Schema
from attrveil.protection.leaks import leak, telling_columns, unprotected_scores, usefulness
from attrveil.randomness import stream

log = logging.getLogger(__name__)

Figures = dict[str, Any]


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
            both = [np.hstack([k, _as_vectors(release, p)]) for k, p in zip(kept, z, strict=True)]
            alone, together = (leak(cohort.dataset(x, classes), seed) for x in (kept, both))
            # An attacker is free to ignore the release.
            best = max(alone, together, key=lambda leaked: leaked["attack_advantage"])
            figures |= {"kept_alone": alone, "kept_with_release": best}
        found.append(figures)
    return found


def _as_vectors(release: Vectors | Codes, z: np.ndarray) -> np.ndarray:
    return np.eye(len(release.shares), dtype=np.float32)[z] if isinstance(release, Codes) else z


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
        data = replace(data, test=Split(*map(np.concatenate, zip(*parts, strict=True))))
    probabilities = release.unmixed(data.test.x, stream(seed, "budget"))
    figures = measures.certificates(probabilities, release.mixing, data, seed)
    figures.pop("fare_certified_advantage", None)
    if not cohort.roles.target:
        del figures["certified_advantage_given_target"]
    return figures | {"certified_rows": len(data.test.a)}

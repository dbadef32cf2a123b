"""Hands an encoder's releases to the evaluation as arrays, and collects a row for each."""

import logging
from typing import Any

import numpy as np
from scipy.special import softmax

from attrveil.data.dataset import Dataset
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors, is_usable
from attrveil.encoders.stages import run_stages
from attrveil.evaluation import attackers, measures
from attrveil.evaluation.attack import attack
from attrveil.evaluation.probes import Probes
from attrveil.randomness import stream

log = logging.getLogger(__name__)


def assess(
    encoder: Encoder, dataset: Dataset, seed: int, probes: Probes | None = None
) -> list[dict[str, Any]]:
    if not encoder.releases:
        return [{"release": "plain", "status": encoder.status}]
    rng = stream(seed, "features")
    features = dataset.map(lambda x: encoder.features(x, rng))
    rows = []
    for name, release in encoder.releases.items():
        log.info("seed %d, release %s", seed, name)
        row = {"release": name, "status": encoder.status, **encoder.facts}
        rows.append(row | _assess_release(release, features, seed, encoder.status, probes))
    return rows


def _assess_release(
    release: Vectors | Codes, features: Dataset, seed: int, status: str, probes: Probes | None
) -> dict[str, Any]:
    rng = stream(seed, "release")
    released = features.map(lambda x: release.draw(x, rng))
    scores = released.map(lambda z: release.predict(z, rng))
    if not all(is_usable(split.x) for split in released.splits + scores.splits):
        return {"status": "diverged"}
    train, validation, test = released.splits
    row = measures.utility(scores) | measures.floors(scores, seed) | attack(released, seed, probes)
    if probes:  # for choosing a front
        row["validation_task_accuracy"] = measures.validation_accuracy(scores)
        row["validation_attack_accuracy"] = row["validation_accuracies"][row["attacker"]]

    if isinstance(release, Codes):
        probabilities = release.unmixed(features.test.x, rng)
        for_accuracy = release.max_accuracy is not None
        row |= measures.certificates(probabilities, release.mixing, features, seed, for_accuracy)
        # One layer on a one-hot code is a lookup table.
        guess = attackers.lookup(train, validation, len(features.labels.sensitive), seed)
        row |= measures.own_adversary(guess, test)
    elif not probes:
        row |= measures.own_adversary(
            lambda z: softmax(run_stages(release.adversary, z, rng).astype(np.float64), axis=1),
            test,
        )
    if status == "ok" and (test.x == test.x[0]).all():
        row["status"] = "collapsed"
    return row | measures.theorem_checks(row, features)

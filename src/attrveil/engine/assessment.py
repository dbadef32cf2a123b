"""Attacking and certifying a release."""

from dataclasses import replace

import numpy as np

from attrveil.core.arrays import is_usable
from attrveil.core.assessment import Assessment, Bounds, Named
from attrveil.core.randomness import stream
from attrveil.encoders.release import Release
from attrveil.engine.fitted import FittedEncoder
from attrveil.evaluation.attack import attack
from attrveil.evaluation.measures import floors, with_task
from attrveil.evaluation.protocol import Evidence, Protocol


class DivergedError(ArithmeticError):
    """A release holds numbers on which nothing can be measured."""


def assess(fitted: FittedEncoder, release: Release, protocol: Protocol) -> list[Assessment]:
    """An assessment for each attribute of the encoder's data."""
    released, scores = fitted.draw(release)
    if not all(is_usable(split.x) for split in released.splits + scores.splits):
        raise DivergedError
    status = fitted.encoder.status
    if status == "ok" and np.all(released.test.x == released.test.x[0]):
        status = "collapsed"
    adversary = release.own_adversary(stream(fitted.seed, "adversary"))
    redraw = fitted.redrawing(release, protocol.most_attacked_rows[0])
    attributes = zip(released.by_attribute(), scores.by_attribute(), strict=True)
    evidence = [
        Evidence(own, release.form, own_scores, adversary, fitted.seed, redraw)
        for own, own_scores in attributes
    ]
    return [
        _judge(one, protocol, bounds, status)
        for one, bounds in zip(evidence, fitted.certify(release), strict=True)
    ]


def _judge(evidence: Evidence, protocol: Protocol, bounds: Bounds, status: str) -> Assessment:
    assessment = Assessment(
        status=status,
        attack=attack(evidence.released, evidence.form, protocol, evidence.seed, evidence.redraw),
        floors=floors(evidence.scores, evidence.seed),
        bounds=bounds,
    )
    assessment = with_task(assessment, evidence.scores)
    return replace(assessment, of_protocol=Named(protocol.measures(evidence, assessment)))

"""Measuring the leak of a release of a user's data."""

import logging
from dataclasses import replace

from attrveil.auditing.examination import Examination
from attrveil.auditing.protocols import PROTOCOL
from attrveil.core.assessment import Assessment, Bounds
from attrveil.encoders.release import Release
from attrveil.engine.assessment import assess
from attrveil.engine.fitted import FittedEncoder
from attrveil.findings.outcome import Leak
from attrveil.inputs.cohort import Cohort
from attrveil.notices import notice

log = logging.getLogger(__name__)


def released_leaks(cohort: Cohort, fitted: FittedEncoder, release: Release) -> list[Leak]:
    """The leak of each attribute from the release, alone and beside the kept columns."""
    assessments = zip(cohort.attributes, assess(fitted, release, PROTOCOL), strict=True)
    leaks = [_leak(cohort, fitted, name, assessment) for name, assessment in assessments]
    if release.certifiable and not (leaks[0].assessment.bounds.guarantee or cohort.people_repeat):
        leaks = [replace(leak, certified_rows=len(fitted.certifying.test)) for leak in leaks]
    if not cohort.kept:
        return leaks

    log.info("Attacking with the kept columns")
    kept = Examination(cohort, cohort.kept, fitted.seed)
    cohort.notices.extend(notice("kept_not_examined", name) for name in kept.unexamined)
    released, _ = fitted.draw(release)
    alone, together = kept.leaks(), kept.leaks(beside=released.map(release.as_vectors))
    found = []
    for leak, of_kept, of_both in zip(leaks, alone, together, strict=True):
        # An attacker is free to ignore the release, so the larger of the two leaks counts.
        larger = max(of_kept, of_both, key=lambda one: one.advantage.value)
        found.append(replace(leak, kept_alone=of_kept, kept_with_release=larger))
    return found


def _leak(cohort: Cohort, fitted: FittedEncoder, name: str, assessment: Assessment) -> Leak:
    data, constant = fitted.data, None
    if assessment.utility:
        constant = data.target.constant_accuracy(data.train.y, data.test.y)
    # FARE's bound would count all of a person's training rows as independent.
    bounds = replace(assessment.bounds, fare_certified_advantage=None)
    if cohort.people_repeat and not bounds.guarantee:  # every sampled bound needs distinct people
        bounds = Bounds(bounds.codes, bounds.mixing)
    return Leak(name, replace(assessment, bounds=bounds), cohort.small_classes(name), constant)

"""Handing a user's request to the engine, and picking the release that was asked for."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from attrveil.core.dataset import Dataset, RowLimits
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.engine.fitted import FittedEncoder
from attrveil.engine.fitting import fit
from attrveil.errors import InputError, located
from attrveil.evaluation.protocol import Protocol
from attrveil.inputs.cohort import Cohort, Features
from attrveil.inputs.drift import Profile
from attrveil.inputs.labels import MAX_CLASSES
from attrveil.methods.budgeted import release_name
from attrveil.methods.recipe import Recipe
from attrveil.protection.request import Request
from attrveil.training.schedule import Schedule

# Adam's steps are bounded. With SGD, the adversarial methods run away on a table of few features.
SCHEDULE = Schedule(epochs=30, optimiser="adam", learning_rate=0.002, decay_every=24)
RECIPE = Recipe(hidden=(64, 64), training=SCHEDULE)
QUANTISED_CODES = 16
# A cohort's splits are shuffled, so their first rows are a random sample.
MOST_FITTED_ROWS: RowLimits = (200_000, 50_000, None)
MOST_ATTACKED_ROWS: RowLimits = (60_000, 20_000, 100_000)


class OwnDataProtocol(Protocol):
    most_attacked_rows = MOST_ATTACKED_ROWS


class UnprotectedProtocol(OwnDataProtocol):
    fresh_rows = False


PROTOCOL, NO_ENCODER = OwnDataProtocol(), UnprotectedProtocol()


@dataclass(frozen=True)
class Fit:
    fitted: FittedEncoder
    release: Release  # the one that was asked for
    by_budget: dict[float, Release]

    @property
    def encoder(self) -> Encoder:
        """What is saved: the encoder with nothing but that release."""
        releases = {"release": self.release}
        return replace(self.fitted.encoder, releases=releases, diagnostics={}, views={})


def refuse_unsuitable(data: Dataset, request: Request) -> None:
    combinations = data.attribute.classes * (data.given.values if data.given else 1)
    if combinations > MAX_CLASSES and not request.needs_attribute:
        columns = "sensitive and given" if data.given else "sensitive"
        raise InputError(
            f"the {columns} columns have {combinations} combinations; the limit is {MAX_CLASSES}"
        )
    with located(request.method):
        request.build(data.target).refuse_unsuitable(data.target, data.attribute)


def fit_request(data: Dataset, request: Request, seed: int, checkpoints: Path | None = None) -> Fit:
    must_certify = bool(request.budget or request.codes)
    codes = (request.codes or QUANTISED_CODES) if must_certify else None
    method = request.build(data.target)
    [fitted] = fit(method, data, RECIPE, [seed], codes, checkpoints, MOST_FITTED_ROWS)
    if request.needs_attribute:  # its guarantee needs no rows, and the attackers get no more
        fitted = FittedEncoder(fitted.encoder, data.head(MOST_ATTACKED_ROWS), seed)
    releases = fitted.encoder.releases
    eligible = [
        release
        for name, release in releases.items()
        if (release.certifiable or not must_certify) and name.startswith(request.chosen_release)
    ]
    if fitted.encoder.status != "ok" or not eligible:
        raise failed_fit(request, "failed" if fitted.encoder.status == "failed" else "diverged")

    def release_at(budget: float) -> Release:
        """The method's own release for the budget; or else its quantised one, held to it."""
        own = releases.get(release_name(budget))
        return own or fitted.within_budget(eligible[0].with_budget(budget))

    by_budget = {budget: release_at(budget) for budget in request.budgets}
    return Fit(fitted, by_budget[request.budget] if request.budget else eligible[0], by_budget)


def profile_of(cohort: Cohort, features: Features) -> Profile:
    train, validation, test = features.data.splits
    people = np.vstack([train.x[cohort.training_people], validation.x, test.x])
    return Profile.of(features.schema, people)


def failed_fit(request: Request, status: str) -> InputError:
    return InputError(f"{request.method} {status} on this data. Try other settings, or channel.")

"""Handing a user's options to the engine, and picking the release that was asked for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.auditing.protocols import MOST_FITTED_ROWS
from attrveil.core.dataset import Dataset
from attrveil.core.target import Number
from attrveil.encoders.release import Release
from attrveil.engine.fitted import FittedEncoder
from attrveil.engine.fitting import fit
from attrveil.errors import InputError, located
from attrveil.inputs.cohort import Cohort, Features
from attrveil.inputs.drift import Profile
from attrveil.methods.budgeted import release_name
from attrveil.methods.recipe import Recipe
from attrveil.options import ProtectOptions
from attrveil.training.schedule import Schedule

# Adam's steps are bounded. With SGD, the adversarial methods run away on a table of few features.
SCHEDULE = Schedule(epochs=30, optimiser="adam", learning_rate=0.002, decay_every=24)
RECIPE = Recipe(hidden=(64, 64), training=SCHEDULE)
QUANTISED_CODES = 16


@dataclass(frozen=True)
class ChosenFit:
    fitted: FittedEncoder
    name: str  # of the release that was asked for
    release: Release
    by_budget: dict[float, Release]


def fit_method(
    data: Dataset, options: ProtectOptions, checkpoints: Path | None = None
) -> ChosenFit:
    must_certify, chosen = bool(options.budget or options.codes), options.chosen_release
    codes = (options.codes or QUANTISED_CODES) if must_certify else None
    method = options.build(data.target)
    with located(options.method_name):
        method.refuse_unsuitable(data.target, data.attribute)
    [fitted] = fit(method, data, RECIPE, [options.seed], codes, checkpoints, MOST_FITTED_ROWS)
    releases, status = fitted.encoder.releases, fitted.encoder.status
    eligible = [name for name in releases if name.startswith(chosen)]
    eligible = [name for name in eligible if releases[name].certifiable or not must_certify]
    if status != "ok" or not eligible:
        raise failed_fit(options, "failed" if status == "failed" else "diverged")
    if not options.budget:
        return ChosenFit(fitted, eligible[0], releases[eligible[0]], {})

    def release_at(budget: float) -> Release:
        """The method's own release for the budget; or else its quantised one, held to it."""
        own = releases.get(release_name(budget))
        return own or fitted.within_budget(releases[eligible[0]].with_budget(budget))

    by_budget = {budget: release_at(budget) for budget in options.budgets}
    name = "-".join(filter(None, (chosen, release_name(options.budget))))
    return ChosenFit(fitted, name, by_budget[options.budget], by_budget)


def fitted_fields(
    cohort: Cohort, features: Features, fit: ChosenFit, options: ProtectOptions
) -> dict[str, Any]:
    """What a protection keeps of a fit. Its encoder has nothing but the chosen release."""
    (train, validation, test), target = features.data.splits, features.data.target
    people = np.vstack([train.x[cohort.training_people], validation.x, test.x])
    return {
        "schema": features.schema,
        "roles": cohort.roles,
        "method": options.method_name,
        "encoder": replace(
            fit.fitted.encoder, releases={"release": fit.release}, diagnostics={}, views={}
        ),
        "targets": target.names,
        "target_ends": target.ends if isinstance(target, Number) else (),
        "classes": {name: tuple(classes.names) for name, classes in cohort.attributes.items()},
        "given_values": tuple(cohort.given.names) if cohort.given else (),
        "profile": Profile.of(features.schema, people),
        "own_units": options.kind.edits_features and not fit.release.certifiable,
    }


def failed_fit(options: ProtectOptions, status: str) -> InputError:
    return InputError(
        f"{options.method_name} {status} on this data. Try other settings, or channel."
    )

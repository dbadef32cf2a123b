"""`match`: stand-ins for whole rows, drawn so that they say exactly nothing of the attribute."""

import logging
from typing import Literal

import numpy as np
from pydantic import Field

from attrveil.core.arrays import flatten, looks_like_embeddings
from attrveil.core.randomness import draw_seed, stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.matches import Matches
from attrveil.encoders.stages import Curves, InTurn, Stage
from attrveil.errors import InputError
from attrveil.methods.base import Method, Task
from attrveil.methods.match import space as spaces
from attrveil.methods.match.donors import NO_DONOR, choose_donors
from attrveil.methods.match.groups import means_of, small_groups
from attrveil.methods.scorers import Scores, cross_fit, scorer_fitter

log = logging.getLogger(__name__)

FEWEST_PEOPLE = 10
FOLDS = 3
# These two were chosen on validation rows; docs/match.md has the figures.
TABLE_EMPHASIS, VECTOR_EMPHASIS = 0.5, 1.0


class Match(Method):
    uses_gpu = False
    takes_multilabel = False
    takes_given = True
    takes_number = True
    needs_target = False
    holds_all_rows = True

    group: int = Field(
        FEWEST_PEOPLE, ge=FEWEST_PEOPLE, description="The fewest people behind one prototype"
    )
    target_weight: float = Field(
        1, ge=0, le=100, description="What the target's score counts, if all features count 1"
    )
    averaged: bool | None = Field(
        None, description="Prototypes are means, not values that occur; by default for no table"
    )
    given: Literal["prediction"] | None = Field(
        None, description="Match within each predicted class, and so leak just what that does"
    )

    @classmethod
    def options_refused(cls) -> list[str]:
        return [*super().options_refused(), "codes", "keep", "pool", "leave_out"]

    @classmethod
    def budget_for(cls, max_advantage: float | None) -> None:
        """Its advantage is 0, which meets any budget."""

    def fit_one(self, task: Task, seed: int) -> Encoder:
        """Make the prototypes. No step here looks at the attribute."""
        rng, x = stream(seed, "match"), task.train.x
        averaged = _holds_vectors(task) if self.averaged is None else self.averaged
        columns = [] if averaged else [spaces.column_curves(x, one) for one in _columns(task)]
        space = _space(x, columns, rng)
        scores = _target_scores(task, rng)
        score_variance = scores.of_row.var(axis=0).sum()
        weight = float(np.sqrt(self.target_weight / score_variance)) if score_variance else 0.0

        log.info("Making prototypes")
        points = np.hstack([space(x, rng), weight * scores.of_row], dtype=np.float32)
        strata = scores.of_row.argmax(axis=1) if self.given else task.train.strata
        groups = small_groups(points, strata, self.group)
        if not groups:
            raise InputError(
                f"match needs {self.group} training rows for a prototype, not {len(x)}"
            )
        diagnostics = {}
        if averaged:
            values = means_of(flatten(x), groups)
        else:
            donors = choose_donors(x, groups, columns, self.group)
            usable = donors[:, 0] != NO_DONOR
            if not usable.any():
                raise InputError(
                    "every stand-in would be some person's own row. "
                    "match needs more columns than this."
                )
            groups = [group for group, keep in zip(groups, usable, strict=True) if keep]
            diagnostics["donors"] = donors[usable]
            values = np.take_along_axis(x, donors[usable], axis=0)

        mean_scores = means_of(scores.of_row, groups)
        release = Matches(
            space=space,
            scorers=scores.models,
            score_weight=weight,
            points=np.hstack([space(values, rng), weight * mean_scores], dtype=np.float32),
            values=values,
            scores=mean_scores,
            sizes=np.array([len(group.members) for group in groups]),
            strata=np.array([group.stratum for group in groups]),
            given_prediction=bool(self.given),
        )
        return Encoder((), {"matched": release}, diagnostics=diagnostics)


def _holds_vectors(task: Task) -> bool:
    is_table = task.categories or task.marked_numbers
    return len(task.shape) > 1 or (looks_like_embeddings(task.train.x) and not is_table)


def _columns(task: Task) -> list[list[int]]:
    """The features of each of the table's columns."""
    if len(task.shape) > 1:
        raise InputError("match cannot take images with `averaged: false`")
    wide = [*task.categories, *task.marked_numbers]
    taken = {feature for features in wide for feature in features}
    return wide + [[feature] for feature in range(task.shape[0]) if feature not in taken]


def _space(x: np.ndarray, columns: list[Curves], rng: np.random.Generator) -> Stage:
    if not columns:
        return spaces.main_components(x, VECTOR_EMPHASIS, draw_seed(rng))
    curves = spaces.side_by_side(columns)
    sample = curves(x[: spaces.SAMPLE_ROWS], rng)
    return InTurn((curves, spaces.main_components(sample, TABLE_EMPHASIS, draw_seed(rng))))


def _target_scores(task: Task, rng: np.random.Generator) -> Scores:
    if not task.targets:
        return Scores((), np.empty((len(task.train), 0)))
    train, validation = task.for_scorers
    problem = train, validation, task.targets
    return cross_fit([problem], FOLDS, scorer_fitter("auto", train.x), rng)[0]

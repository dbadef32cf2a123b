"""`match`: stand-ins for whole rows, drawn so that they say exactly nothing of the attribute."""

import logging
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from attrveil.core.arrays import flatten
from attrveil.core.randomness import draw_seed, stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.generated import Generated, Layout, numbered
from attrveil.encoders.matches import Matches
from attrveil.encoders.stages import Affine
from attrveil.encoders.table_model import People
from attrveil.errors import InputError
from attrveil.methods.base import Method, Task
from attrveil.methods.match.groups import means_of, small_groups, tightened
from attrveil.methods.match.space import main_directions, sample_size
from attrveil.methods.match.tables import fit_table_model
from attrveil.methods.scorers import Scores, cross_fit, scorer_fitter
from attrveil.synthesis.levels import Cells

log = logging.getLogger(__name__)

FEWEST_PEOPLE = 10
FOLDS = 3
POOL_SIZE = 2000
COMPONENTS, EMPHASIS = 64, 1.0  # of an embedding. The latter was chosen on validation rows.


class TableCells(NamedTuple):
    """The training rows of a table, and its columns with all of their rows."""

    given: Cells
    columns: list[Cells]
    everyone: list[Cells]


class Match(Method):
    uses_gpu = False
    takes_multilabel = False
    takes_given = True
    takes_number = True
    needs_target = False
    holds_all_rows = True

    group: int = Field(
        FEWEST_PEOPLE, ge=FEWEST_PEOPLE, description="The fewest people in a leaf, or a prototype"
    )
    pool_size: int = Field(
        POOL_SIZE,
        ge=1,
        le=20_000,
        description="The people of a class with whom a newcomer is matched",
    )
    target_weight: float = Field(
        1, ge=0, le=100, description="What the target's score counts, if all features count 1"
    )
    averaged: bool | None = Field(
        None, description="Draw the means of small groups; by default for no table"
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

    def makes_prototypes(self, task: Task) -> bool:
        return task.holds_vectors if self.averaged is None else self.averaged

    def fit_one(self, task: Task, seed: int) -> Encoder:
        """No step here looks at the attribute."""
        if self.makes_prototypes(task):
            return self._fit_prototypes(task, stream(seed, "match"))
        return self.fit_table(task, seed)

    def fit_table(self, task: Task, seed: int, cells: TableCells | None = None) -> Encoder:
        """Without the table's own `cells`, they are read from the features."""
        if len(task.shape) > 1:
            raise InputError("match cannot take images with `averaged: false`")
        rng, x = stream(seed, "match"), task.train.x
        scores, weight = self._scores(task, rng)
        embedded = task.embedded_beside_columns
        layout = Layout.of(x, task.categories, task.marked_numbers, embedded)
        if not cells:
            columns = layout.columns(x)
            cells = TableCells(numbered(self._strata(task, scores)), columns, columns)
        log.info("Fitting the generator")
        people = People(cells.given, cells.columns, x[:, embedded], scores.of_row)
        release = Generated(
            model=fit_table_model(people, cells.everyone, np.ones(len(x)), self.group, rng),
            layout=layout,
            scorers=scores.models,
            score_weight=weight,
            given_prediction=bool(self.given),
        )
        return Encoder((), {"matched": release})

    def _fit_prototypes(self, task: Task, rng: np.random.Generator) -> Encoder:
        x = task.train.x
        sample = flatten(x[: sample_size(x[0].size)])
        directions = main_directions(sample, COMPONENTS, EMPHASIS, draw_seed(rng))
        space = Affine(directions.astype("f"), (-sample.mean(axis=0) @ directions).astype("f"))
        scores, weight = self._scores(task, rng)
        log.info("Making prototypes")
        points = np.hstack([space(x, rng), weight * scores.of_row], dtype=np.float32)
        groups = small_groups(points, self._strata(task, scores), self.group)
        if not groups:
            raise InputError(f"match needs {self.group} people who share their given value")
        groups = tightened(points, groups, rng)
        values, mean_scores = means_of(flatten(x), groups), means_of(scores.of_row, groups)
        release = Matches(
            space=space,
            scorers=scores.models,
            score_weight=weight,
            points=np.hstack([space(values, rng), weight * mean_scores], dtype=np.float32),
            values=values,
            scores=mean_scores,
            sizes=np.array([len(group.members) for group in groups]),
            strata=np.array([group.stratum for group in groups]),
            is_steady=True,
            given_prediction=bool(self.given),
        )
        return Encoder((), {"matched": release})

    def _scores(self, task: Task, rng: np.random.Generator) -> tuple[Scores, float]:
        """The target's scores, and the factor that gives them their weight."""
        if len(task.train) < self.group:
            raise InputError(f"match needs {self.group} training rows, not {len(task.train)}")
        scores = _target_scores(task, rng)
        variance = scores.of_row.var(axis=0).sum()
        return scores, float(np.sqrt(self.target_weight / variance)) if variance else 0.0

    def _strata(self, task: Task, scores: Scores) -> np.ndarray:
        return scores.of_row.argmax(axis=1) if self.given else task.train.strata


def _target_scores(task: Task, rng: np.random.Generator) -> Scores:
    if not task.targets:
        return Scores((), np.empty((len(task.train), 0)))
    train, validation = task.for_scorers
    problem = train, validation, task.targets
    return cross_fit([problem], FOLDS, scorer_fitter("auto", train.x), rng)[0]

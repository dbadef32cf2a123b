"""What `audit` and `protect` find. The fields' names are those of audit.json."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from attrveil.core.assessment import Assessment, Estimate, Named, Record
from attrveil.notices import Notice

ROW_ORDER = "the row order"  # it is examined, and reported, like a column
MOST_DROPS = 8

# The columns of results.csv that the top level of audit.json always has, if only as null.
VOCABULARY = (
    *("dataset", "sensitive", "method", "setting", "lambda", "release", "seed", "status"),
    *("task_accuracy", "joint_error", "own_adversary_accuracy", "attack_accuracy"),
    *("attack_advantage", "majority_accuracy", "task_only_accuracy"),
    *("certified_accuracy", "certified_advantage"),
)


class Finding(StrEnum):
    LEAKS = "leaks"
    TOO_FEW_ROWS = "too few rows"
    NOT_EXAMINED = "not examined"
    PEOPLE_REPEAT = "people repeat"
    NOT_CERTIFIED = "not certified"
    WITHIN_BUDGET = "within budget"
    NONE_FOUND = "none found"


@dataclass(frozen=True)
class ClassLeak(Record):
    """How well one class is told from the rest."""

    group: str
    people: int
    attack_advantage: Estimate
    advantage_attacker: str


@dataclass(frozen=True)
class ShortRule(Record):
    rule: str
    columns: list[str]
    people: int  # of the class, in the whole file
    precision: float  # on held-out people
    precision_low: float


@dataclass(frozen=True)
class Exposure(Record):
    """The people of one class who can be named as such almost surely."""

    group: str
    people: int
    rules: list[ShortRule]


@dataclass(frozen=True)
class Drop(Record):
    """The leak without this column and those before it."""

    column: str
    attack_advantage: Estimate
    enough: bool
    columns_left: int


@dataclass(frozen=True)
class LeakingColumn(Record):
    """A column that gives the attribute away by itself."""

    column: str
    advantage: float
    determines: bool
    reading: str  # what about it tells, unless that is simply its value


@dataclass(frozen=True)
class SideKnowledge(Record):
    """The advantage of an attacker who knows one true column that was not declared."""

    column: str
    alone: Estimate
    with_release: Estimate


@dataclass(frozen=True)
class Leak(Record):
    """What some columns, or a release, give away of one attribute."""

    nested = True

    sensitive: str
    assessment: Assessment
    too_few_rows: list[str]  # the classes that are too small to be judged
    task_majority_accuracy: float | None = None
    columns: list[LeakingColumn] | None = None  # only of unprotected data
    classes: list[ClassLeak] | None = None  # likewise; the worst first
    telling_besides: list[LeakingColumn] | None = None  # the id or the order, if not attacked
    exposed_people: int | None = None
    exposure: list[Exposure] | None = None
    dropping: list[Drop] | None = None
    certified_rows: int | None = None
    before: "Leak | None" = None  # the leak of the same data without protection
    kept_alone: "Leak | None" = None
    kept_with_release: "Leak | None" = None
    side_knowledge: list[SideKnowledge] | None = None

    @property
    def has_advantage(self) -> bool:
        """False among very many classes, where only the attack's accuracy is measured."""
        return self.assessment.attack.attack_advantage is not None

    @property
    def advantage(self) -> Estimate:
        advantage = self.assessment.attack.attack_advantage
        assert advantage, "see has_advantage"
        return advantage

    @property
    def is_read(self) -> bool:
        """Whether the attack did better than chance can explain."""
        accuracy = self.assessment.attack.attack_accuracy
        # The interval is widened by 2.58 / 1.96, so that chance passes 0.5% of the time, not 2.5%.
        surely = accuracy.value - 1.32 * (accuracy.value - accuracy.low)
        beats_guessing = surely > self.assessment.floors.majority_accuracy
        return bool(
            beats_guessing or self.exposure or (self.has_advantage and self.advantage.low > 0)
        )

    @property
    def certified_advantage(self) -> float | None:
        return self.assessment.bounds.certified_advantage

    @property
    def budgeted_advantage(self) -> float | None:
        """The bound that a budget is for: within each given value, if anything is given."""
        within = self.assessment.bounds.certified_advantage_given
        return self.certified_advantage if within is None else within


@dataclass(frozen=True)
class BudgetCost(Record):
    """What the task keeps at one budget."""

    max_advantage: float
    mixing: float | None
    task_accuracy: float | None
    task_auc: float | None
    task_error: float | None = None  # these two are for a number
    task_rank_correlation: float | None = None


@dataclass(frozen=True)
class ColumnLikeness(Record):
    """How like the true column its stand-ins are."""

    column: str
    likeness: float  # 1 is the same, and 0 is no more alike than another person's value
    spread: float  # the stand-ins' standard deviation, as a share of the true one
    unchanged: float | None  # the share of people who keep their value; None for an embedding


@dataclass(frozen=True)
class Band(Record):
    """The share of the people who have a category, or a range of numbers."""

    values: str | None  # None for all that is in no other band
    true: float
    cleaned: float


@dataclass(frozen=True)
class Distribution(Record):
    column: str
    distance: float  # in total variation, between the true and the cleaned column
    chance: float  # the same between two samples of true rows
    bands: list[Band]


@dataclass(frozen=True)
class Correlations(Record):
    """The errors of the cleaned table's rank correlations, and those of other true rows."""

    nested = True

    mean_error: float
    largest_error: float
    worst_pair: list[str]
    mean_chance: float
    largest_chance: float


@dataclass(frozen=True)
class KeptRule(Record):
    rule: str  # determines, at most, below, sum or apart
    columns: list[str]
    signs: list[int] | None = None  # the last column is the sum of the others with these signs
    constant: float | None = None
    pairs: int | None = None  # of categories that never meet
    examples: list[list[str | None]] | None = None  # of such pairs; None stands for any number


@dataclass(frozen=True)
class Fidelity(Record):
    """How true a cleaned table is as a whole."""

    distributions: list[Distribution]  # of the columns that differ most
    correlations: Correlations | None
    rules: list[KeptRule]


@dataclass(frozen=True)
class Faithfulness(Record):
    """What a release of `match` keeps of the data."""

    likeness: float  # the mean over the columns
    column_likeness: list[ColumnLikeness]
    use_kept: float | None
    use_tasks: list[str]  # what that was measured on
    small_classes: dict[str, int]  # the people in each class that is too small to be served well
    likeness_rows: int  # in the batch that all this was measured on
    fidelity: Fidelity | None = None  # of a table


@dataclass(frozen=True)
class Verdict:
    notices: list[Notice]  # in the order in which they are said
    met: bool | None  # whether the command's gate is passed; None if it has no gate
    finding: Finding | None = None
    useful: bool = True  # whether a protection is worth saving
    over_budget: bool = False  # it is not, as what is given reveals too much by itself


@dataclass(frozen=True)
class Outcome(Record):
    dataset: str
    target: str | None
    seed: int
    max_advantage: float | None
    rows: dict[str, int]  # in each split
    attributes: list[Leak]
    kept: list[str]
    not_certified: dict[str, list[str]]  # the classes that the user left out, by attribute
    notices: list[Notice]
    people: int
    people_repeat: bool  # and no id says which rows are whose
    id: str | None
    date: str
    version: str
    digest: str
    status: str = "ok"
    of_method: Named = field(default_factory=Named)  # the method, its setting and its release
    unexamined_columns: list[str] | None = None
    absent_classes: dict[str, list[str]] | None = None
    fitted_max_advantage: float | None = None  # of a saved protection
    budgets: list[BudgetCost] | None = None
    given: list[str] | None = None
    use_kept: float | None = None  # for the target. `match` has its own, which is for any task.
    neighbours_kept: float | None = None
    faithfulness: Faithfulness | None = None

    @property
    def worst(self) -> Leak:
        """The attribute with the largest bound; or, with no bounds, the largest advantage."""

        def size(leak: Leak) -> tuple[float, float]:
            return leak.budgeted_advantage or 0, leak.advantage.value if leak.has_advantage else 0

        return max(self.attributes, key=size)

    def as_dict(self) -> dict[str, Any]:
        """The top level also has the worst attribute's figures, and the most people exposed."""
        exposed = [one.exposed_people for one in self.attributes if one.exposed_people is not None]
        worst = replace(self.worst, exposed_people=max(exposed, default=None))
        return dict.fromkeys(VOCABULARY) | worst.as_dict() | super().as_dict()

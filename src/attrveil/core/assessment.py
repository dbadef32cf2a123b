"""What is measured of a release. The fields' names are those of results.csv and audit.json.

docs/attacks.md explains each. Measures are on test rows unless their names say otherwise.
"""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple


class Estimate(NamedTuple):
    """A measured value, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Record:
    nested: ClassVar[bool] = False  # see `as_dict`

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain values by name.

        The fields of a record within this one are merged in, unless its class sets `nested`. A
        field that defaults to None does not always apply, and is left out where it is None.
        """
        plain: dict[str, Any] = {}
        for entry in fields(self):
            name, value = entry.name, getattr(self, entry.name)
            if value is None and entry.default is None:
                continue
            if isinstance(value, Record):
                plain |= {name: value.as_dict()} if value.nested else value.as_dict()
            elif isinstance(value, Estimate):
                plain |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
            elif isinstance(value, list):
                plain[name] = [
                    item.as_dict() if isinstance(item, Record) else item for item in value
                ]
            else:
                plain[name] = value
        return plain


@dataclass(frozen=True)
class Named(Record):
    """Values whose names are not fixed, such as the measures that one paper adds."""

    values: dict[str, Any] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return dict(self.values)


@dataclass(frozen=True)
class GroupErrors(Record):
    """How the task fares within one sensitive class."""

    group: str
    rows: int
    error: float | None
    rates: Named


@dataclass(frozen=True)
class Utility(Record):
    """How well the target is predicted."""

    task_accuracy: float
    task_auc: float | None
    joint_error: float | None
    groups: list[GroupErrors]
    validation_task_accuracy: float


@dataclass(frozen=True)
class NumberErrors(Record):
    """How well a target that is a number is predicted. Errors are in its own units."""

    task_error: float  # the mean absolute error
    task_rms_error: float
    task_rank_correlation: float
    task_constant_error: float  # of guessing the training rows' median for everyone
    task_constant_rms_error: float  # of guessing their mean
    groups: list[GroupErrors]


@dataclass(frozen=True)
class Floors(Record):
    """The accuracy of an attacker who sees nothing, and of one who sees only the prediction."""

    majority_accuracy: float
    task_only_accuracy: float | None = None
    validation_task_only_accuracy: float | None = None
    # The same, but no more than the true target gives: a prediction can leak far beyond its task.
    floor_accuracy: float | None = None
    validation_floor_accuracy: float | None = None


@dataclass(frozen=True)
class Attack(Record):
    """What the fresh attack achieved: lower bounds on the leak."""

    attacker: str
    attack_accuracy: Estimate
    validation_attack_accuracy: float
    validation_accuracies: dict[str, float]  # of every attacker
    probe_accuracies: dict[str, float] | None = None  # of those that a paper's protocol added
    attack_advantage: Estimate | None = None
    advantage_attacker: str | None = None
    exposed_class: str | None = None
    attack_advantage_given_target: Estimate | None = None
    attack_advantage_given: Estimate | None = None  # among people who share their given value


@dataclass(frozen=True)
class Bounds(Record):
    """What no attacker can exceed: upper bounds on the leak. Empty if nothing is certified."""

    codes: int | None = None
    mixing: float | None = None
    certified_accuracy: float | None = None
    certified_advantage: float | None = None
    certified_advantage_given_target: float | None = None
    fare_certified_advantage: float | None = None
    certified_advantage_given: float | None = None
    guarantee: str | None = None  # set only if it is exact, and not sampled


@dataclass(frozen=True)
class Assessment(Record):
    """All that is measured of one release, for one attribute."""

    status: str
    attack: Attack
    floors: Floors
    bounds: Bounds
    utility: Utility | None = None  # if the target has classes or labels
    number_errors: NumberErrors | None = None  # if it is a number
    of_protocol: Named = field(default_factory=Named)

    @property
    def skill(self) -> float:
        """How well the prediction ranks people: 0 is chance, and 1 is perfect."""
        if self.number_errors:
            return self.number_errors.task_rank_correlation
        auc = self.utility.task_auc if self.utility else None
        return 0 if auc is None else 2 * auc - 1

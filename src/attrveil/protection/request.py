"""What a user asks of a protection. It imports little, so that a mistake is refused at once."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from attrveil.core.target import SingleLabel, Target
from attrveil.errors import InputError, located, unknown
from attrveil.methods.registry import METHODS, find_method

if TYPE_CHECKING:
    from attrveil.methods.base import Method

DEFAULT_BUDGET = 0.05
USUAL_BUDGETS = DEFAULT_BUDGET, 0.1, 0.2  # the page shows what each of these would give


def usual_method(has_target: bool) -> str:
    return "channel" if has_target else "match"


@dataclass(frozen=True)
class Request:
    method: str
    max_advantage: float | None = None
    codes: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    release: str | None = None

    def __post_init__(self) -> None:
        for name, kind in (("method", str), ("max_advantage", Real), ("codes", Integral)):
            value = getattr(self, name)
            if value is not None and not isinstance(value, kind):
                raise InputError(f"{name} cannot be a {type(value).__name__}")
        # A saved folder cannot name code to run, so it could not open a method of the user's own.
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        choices = self.kind.release_choices
        if self.release and not choices:
            raise InputError(f"{self.method} has only one release. Remove --release.")
        if self.release and self.release not in choices:
            raise unknown(f"release of {self.method}", self.release, choices)
        exact = self.method == "match" and self.max_advantage == 0
        if self.max_advantage is not None and not (0 < self.max_advantage <= 1 or exact):
            raise InputError(
                "the largest advantage must be above 0 and at most 1, such as 0.05, not "
                f"{self.max_advantage}"
            )
        if self.codes is not None and not 2 <= self.codes <= 256:
            raise InputError(f"the number of codes must be from 2 to 256, not {self.codes}")
        if taken := {"max_advantage", "max_accuracy", "codes", "given"} & set(self.settings):
            raise InputError(f"{taken.pop()} cannot be given as a setting of the method")
        if self.codes and self.needs_attribute:
            raise InputError(f"{self.method} releases whole rows, and has no codes to count")
        if self.build(SingleLabel(("no", "yes"))).keeps_rows:
            raise InputError(
                f"{self.method} stores training rows in its encoder, so it cannot protect"
            )

    @property
    def kind(self) -> type["Method"]:
        return find_method(self.method)

    @property
    def needs_attribute(self) -> bool:
        return self.kind.needs_attribute

    @property
    def chosen_release(self) -> str:
        """Empty if the method has no choice of releases."""
        return self.release or next(iter(self.kind.release_choices), "")

    def refuse_roles(self, target: bool, given: bool, keep: bool, class_rules: bool) -> None:
        """Each argument says whether the user gave that option, or --pool or --leave-out."""
        kind = self.kind
        if not target and kind.needs_target:
            raise InputError(f"{self.method} needs --target. Only match and leace need none.")
        if not target and (self.budget or self.codes):
            raise InputError(
                f"{self.method} needs --target in order to make codes and certify them"
            )
        if given and not kind.takes_given:
            raise InputError(f"{self.method} cannot take --given. channel and match can.")
        if keep and kind.needs_attribute:
            raise InputError(
                "a column beside match's release would void its guarantee. Name it with --given "
                "in place of --keep: it is then released unchanged, and covered."
            )
        if class_rules and kind.needs_attribute:
            raise InputError(
                "match hides every class, however rare. Remove --pool and --leave-out."
            )

    @property
    def budget(self) -> float | None:
        """A method that makes vectors has no budget, unless the user gives one."""
        from attrveil.methods.budgeted import Budgeted

        if self.needs_attribute:  # its advantage is 0, which meets any
            return None
        budgeted = issubclass(self.kind, Budgeted)
        return self.max_advantage or (DEFAULT_BUDGET if budgeted else None)

    @property
    def budgets(self) -> list[float]:
        return sorted({self.budget, *USUAL_BUDGETS}) if self.budget else []

    def build(self, target: Target) -> "Method":
        """The method, set up for such a target."""
        from attrveil.core.settings import validated

        kind = self.kind
        implied = kind.settings_to_protect(self.budgets, self.codes, target)
        with located(self.method):
            return validated(kind, implied | self.settings)

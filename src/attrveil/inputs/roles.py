"""What each of a table's columns is for."""

from collections.abc import Sequence
from dataclasses import dataclass

from attrveil.core.storage import Part
from attrveil.inputs.labels import LabelColumn, with_rules
from attrveil.inputs.values import fold


@dataclass(frozen=True, eq=False)
class Roles(Part):
    sensitive: tuple[LabelColumn, ...]
    target: LabelColumn | None = None
    id: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # released beside the code, with no promise
    given: tuple[LabelColumn, ...] = ()  # known to the attacker, and covered by the promise
    learn_from: tuple[str, ...] = ()  # features, even if they are dates or counters
    text: tuple[str, ...] = ()  # features by way of their embeddings
    combined: bool = False  # the combination of the sensitive columns is one more attribute

    @property
    def labels(self) -> list[LabelColumn]:
        return [*self.sensitive, self.target] if self.target else list(self.sensitive)

    @property
    def released_given(self) -> list[LabelColumn]:
        """The given columns other than the true target, which is never released."""
        target = fold(self.target.column) if self.target else None
        return [label for label in self.given if fold(label.column) != target]

    @property
    def names(self) -> list[str]:
        """The names of all the columns that have a role."""
        ids = [self.id] if self.id else []
        labels = [label.column for label in (*self.labels, *self.given)]
        return [*labels, *ids, *self.drop, *self.keep, *self.learn_from, *self.text]


def roles_of(
    sensitive: Sequence[str],
    target: str | None,
    id: str | None,
    drop: Sequence[str],
    keep: Sequence[str] = (),
    pool: Sequence[str] = (),
    leave_out: Sequence[str] = (),
    given: Sequence[str] = (),
    learn_from: Sequence[str] = (),
    text: Sequence[str] = (),
    combined: bool = False,
) -> Roles:
    """The roles, from the options that a user types."""
    labels = with_rules(sensitive, pool, leave_out)
    target_label = LabelColumn(target) if target else None
    given_labels = tuple(LabelColumn(name) for name in dict.fromkeys(given))
    return Roles(
        sensitive=labels,
        target=target_label,
        id=id,
        drop=tuple(drop),
        keep=tuple(keep),
        given=given_labels,
        learn_from=tuple(learn_from),
        text=tuple({fold(name): name for name in text}.values()),
        combined=combined,
    )

"""What each of a table's columns is for."""

from collections.abc import Sequence
from dataclasses import dataclass

from attrveil.inputs.labels import Label, with_rules
from attrveil.storage import Part


@dataclass(frozen=True, eq=False)
class Roles(Part):
    sensitive: tuple[Label, ...]
    target: Label | None = None
    id: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # released beside the code

    @property
    def labels(self) -> list[Label]:
        return [*self.sensitive, *filter(None, [self.target])]

    @property
    def names(self) -> list[str]:
        return [
            *(label.column for label in self.labels),
            *filter(None, [self.id]),
            *self.drop,
            *self.keep,
        ]


def roles_of(
    sensitive: Sequence[str],
    target: str | None,
    id: str | None,
    drop: Sequence[str],
    keep: Sequence[str],
    pool: Sequence[str],
    leave_out: Sequence[str],
) -> Roles:
    """From what a user types."""
    labels = with_rules(sensitive, pool, leave_out)
    return Roles(labels, Label(target) if target else None, id, tuple(drop), tuple(keep))

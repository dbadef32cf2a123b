"""What each of a table's columns is for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attrveil.core.storage import Part
from attrveil.errors import InputError
from attrveil.files.column import fold
from attrveil.files.table import Table
from attrveil.inputs.embeddings import dimensions_of
from attrveil.inputs.labels import LabelColumn, with_rules
from attrveil.notices import RefusalError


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
    categorical: tuple[str, ...] = ()  # their numbers are codes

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
        return [
            *labels,
            *ids,
            *self.drop,
            *self.keep,
            *self.learn_from,
            *self.text,
            *self.categorical,
        ]

    def has_number_target(self, table: Table) -> bool:
        return bool(self.target and self.target.is_number_in(table))

    def dimensions_in(self, columns: Iterable[str]) -> set[str]:
        """Those of the columns that hold the texts' embeddings."""
        return {dimension for name in self.text for dimension in dimensions_of(name, columns)}

    def withheld_in(self, table: Table) -> list[str]:
        """The columns that are no features, as they are labels, dropped or the id."""
        others = [table.find(name, repeats_allowed=True) for name in (*self.drop, self.id) if name]
        return [column.name for column in (*(one.column_in(table) for one in self.labels), *others)]

    def refuse_clashes(self, table: Table) -> None:
        sensitive = [label.column_in(table).name for label in self.sensitive]
        given = [label.column_in(table).name for label in self.given]
        target = self.target.column_in(table).name if self.target else None
        kept, withheld = [table.find(name).name for name in self.keep], self.withheld_in(table)
        if target in sensitive:
            raise InputError(f"'{target}' cannot be both the target and sensitive")
        if self.id and table.find(self.id).name in (*sensitive, target):
            raise InputError(f"'{self.id}' cannot be both the id and a label")
        if hidden := set(kept) & set(sensitive):
            raise InputError(f"'{hidden.pop()}' is sensitive, and so cannot be kept")
        for name in self.learn_from:
            if table.find(name, repeats_allowed=True).name in withheld:
                raise RefusalError("not_learnt_from", name)
        for name in self.text:
            if table.find(name).name in (*withheld, *given):
                raise RefusalError("not_embedded", name)
        for name in given:
            if withheld.count(name) > (name == target):
                raise RefusalError("given_and_withheld", name)
            if given.count(name) > 1:
                raise InputError(f"'{name}' is given twice. Give it once, with one cut at most")
            if name in kept:
                raise RefusalError("given_and_kept", name)


def roles_of(
    sensitive: Sequence[str],
    target: str | None = None,
    pool: Sequence[str] = (),
    leave_out: Sequence[str] = (),
    given: Sequence[str] = (),
    text: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str] = (),
    **others: Any,
) -> Roles:
    """The roles, from the options of these names."""

    def declared(label: LabelColumn) -> LabelColumn:
        return replace(label, holds_codes=fold(label.name) in map(fold, categorical))

    return Roles(
        tuple(
            replace(declared(one), missing=tuple(missing))
            for one in with_rules(sensitive, pool, leave_out)
        ),
        declared(LabelColumn(target)) if target else None,
        given=tuple(declared(LabelColumn(name)) for name in dict.fromkeys(given)),
        categorical=tuple(categorical),
        text=tuple({fold(name): name for name in text}.values()),
        **others,
    )

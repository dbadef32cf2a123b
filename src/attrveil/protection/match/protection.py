"""A protection by `match`, which releases the user's own columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from attrveil.files.column import Column, fold
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.roles import Roles
from attrveil.notices import Notice, RefusalError, notice
from attrveil.options import ApplyOptions
from attrveil.protection.batch import Batch
from attrveil.protection.checks import classes, draws
from attrveil.protection.match.class_sizes import USELESS
from attrveil.protection.match.feed import Feed
from attrveil.protection.match.matcher import Matcher
from attrveil.protection.stored.ledger import Ledger
from attrveil.protection.stored.saved import Released


@dataclass(frozen=True, eq=False)
class MatchProtection(Matcher):
    checks = classes.missing_classes, classes.repeated_people, draws.respelt_ids
    is_exact = True

    @property
    def needs_ledger(self) -> bool:
        return True

    def needs_key(self, options: ApplyOptions) -> bool:
        return options.seed is None

    def refuse_options(self, options: ApplyOptions, as_array: bool) -> None:
        id = fold(options.id or self.roles.id or "")
        if unmeasured := [name for name in options.keep if fold(name) != id]:
            raise RefusalError("not_declared", unmeasured[0], by="given")

    def batches(self, source: Source) -> Iterator[Table]:
        expected = [*self.expected_columns, *(label.column for label in self.roles.sensitive)]
        yield source.read(expected, self.schema.notation)

    def released(
        self, batch: Batch, ledger: Ledger | None, rng: np.random.Generator, notices: list[Notice]
    ) -> Released:
        """The user's own columns in their order, then the prediction if there is a target."""
        assert ledger
        table, (stand_ins, order) = batch.table, Feed(self, batch, ledger, notices).stand_ins()
        columns = *stand_ins.columns(table, self.schema), *batch.kept_as_written, *batch.given
        by_name = {column.name: column for column in (*self._unchanged(table), *columns)}
        predictions = stand_ins.predictions.reset_index(drop=True)
        released = Table.of([by_name[name] for name in table if name in by_name], predictions)

        withheld = {
            fold(name) for name in (*(one.column for one in self.roles.labels), *self.roles.drop)
        }
        if others := [name for name in table if name not in by_name and fold(name) not in withheld]:
            has_id = bool(batch.ids and batch.ids.name in others)
            if len(table) > 1 or len(others) > has_id:  # whoever asks for one person knows the id
                notices.append(notice("no_stand_ins", *others[:20], has_id=has_id))
        if batch.ids and batch.kept and not batch.options.pseudonyms:
            notices.append(notice("id_outside_guarantee", batch.ids.name))
        return Released(released, np.argsort(order))

    def about_fitted_rows(self) -> list[Notice]:
        return [notice("fitted_rows_predicted")] if self.targets else []

    def cohort_to_audit(self, table: Table, roles: Roles, seed: int) -> Cohort:
        # The audit would match by another attribute, which `apply` does not do, and so flatter it.
        ours, theirs = (
            [(one.name, one.pools, one.left_out) for one in r.sensitive]
            for r in (self.roles, roles)
        )
        if ours != theirs:
            raise RefusalError("match_hides_its_own")
        return super().cohort_to_audit(table, replace(roles, sensitive=self.roles.sensitive), seed)

    def _unchanged(self, table: Table) -> Iterator[Column]:
        """A column that is the same for everyone says nothing about anyone."""
        constants = {fold(name): value for name, value in self.constant_columns.items()}
        for column in (table[name] for name in table if fold(name) in constants):
            texts = column.stripped.texts.tolist()
            is_usual = texts[0] in ("", constants[fold(column.name)])
            if len(column.written.texts) == 1 and (is_usual or len(table) >= USELESS):
                yield column

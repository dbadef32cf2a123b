"""The steps of `protect` in which `match` differs from other methods."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.auditing.protocols import MOST_ATTACKED_ROWS, MOST_FITTED_ROWS
from attrveil.encoders.generated import Generated
from attrveil.encoders.table_model import TableModel
from attrveil.engine.fitted import FittedEncoder
from attrveil.errors import InputError
from attrveil.files.table import Table
from attrveil.findings.outcome import Faithfulness, Fidelity, Outcome
from attrveil.inputs.cohort import Cohort, Features, cohort_of
from attrveil.inputs.labels import RowClasses
from attrveil.inputs.people import refuse_repeated_people
from attrveil.inputs.schema import Unused
from attrveil.methods.base import Task
from attrveil.methods.match.method import Match, TableCells
from attrveil.notices import Gravity, RefusalError
from attrveil.protection.fitting.method import RECIPE, ChosenFit
from attrveil.protection.fitting.steps import Fitting
from attrveil.protection.match.class_sizes import class_sizes, small_classes
from attrveil.protection.match.fidelity import HeldOutRows
from attrveil.protection.match.likeness import column_likeness, use_of_release
from attrveil.protection.match.pools import first_pools, pool_names
from attrveil.protection.match.population import Population
from attrveil.protection.match.protection import MatchProtection
from attrveil.protection.match.prototypes import PrototypeCells, PrototypeProtection
from attrveil.protection.match.side_knowledge import side_knowledge
from attrveil.protection.match.tables import FittedTable, TableProtection, TableReader, given_cells

log = logging.getLogger(__name__)

# No row has to certify, so most of the people are fitted on. The test rows measure what is kept.
SHARES = 0.65, 0.1
MOST_POOLED = 100_000


class MatchFitting(Fitting):
    needs_key = True

    def cohort(self, table: Table) -> Cohort:
        """The rows are first put in an order that only their contents decide.

        Who is fitted on then says nothing of anyone's place in the file, so the guarantee also
        holds when this very table is released.
        """
        # The guarantee covers the combination as it is, and `apply` checks an id that is kept.
        roles = replace(self.options.roles, combined=False, keep=())
        if len(roles.released_given) < len(roles.given):
            raise RefusalError("given_target")
        if roles.id:
            refuse_repeated_people(table.find(roles.id))
        table = table.take(np.argsort(table.row_hashes(), kind="stable"))
        cohort = cohort_of(
            table, roles, SHARES, self.options.seed, roles.has_number_target(table), any_number=True
        )
        # Missing labels limit the figures, but not the guarantee, which rests on no sample.
        notices = [
            replace(n, gravity=Gravity.NOTE) if n.gravity == Gravity.CAVEAT else n
            for n in cohort.notices
        ]
        return replace(cohort, notices=notices)

    def columns(self, cohort: Cohort, candidates: list[str]) -> list[str]:
        """A given column is released as it is."""
        given = {one.column_in(cohort.table).name for one in cohort.roles.given}
        return [name for name in candidates if name not in given]

    def features(self, cohort: Cohort, columns: list[str]) -> Features:
        features = cohort.features(columns, whole_rows=True)
        has_words = features.schema.categories or features.schema.marked_numbers
        if self.options.set.get("averaged") and has_words:
            raise InputError("averaged=true needs columns that hold nothing but numbers")
        return features

    def tested_aside(self, cohort: Cohort) -> list[str]:
        return []  # `apply` tests the id and the order of each batch

    def fit(self, cohort: Cohort, features: Features, checkpoints: Path) -> ChosenFit:
        """The guarantee needs no rows, so only those that the attackers get are drawn."""
        data, seed = features.data, self.options.seed
        method, attacked = self.options.build(data.target), data.head(MOST_ATTACKED_ROWS)
        assert isinstance(method, Match)
        task = Task.of(data.head(MOST_FITTED_ROWS), RECIPE)
        if method.makes_prototypes(task):
            fitted = FittedEncoder(method.fit_one(task, seed), attacked, seed)
        else:
            reader = TableReader(features.schema, task.embedded_beside_columns)
            rows, everyone = cohort.splits[0][: len(task.train)], reader.cells(cohort.table)
            given = given_cells(cohort.given, len(cohort.table)).take(rows)
            cells = TableCells(given, [own.take(rows) for own in everyone], everyone)
            encoder = method.fit_table(task, seed, cells)
            fitted = FittedTable(encoder, attacked, seed, cohort=cohort, reader=reader)
        [(name, release)] = fitted.encoder.releases.items()
        return ChosenFit(fitted, name, release, {})

    def finished(
        self,
        outcome: Outcome,
        fields: dict[str, Any],
        cohort: Cohort,
        features: Features,
        fit: ChosenFit,
    ) -> tuple[Outcome, MatchProtection]:
        true, seed, schema = fit.fitted.data, self.options.seed, features.schema
        released, _ = fit.fitted.draw(fit.release)
        rows = released.map(lambda z: z[:, : true.train.x.shape[1]])  # without the target's scores
        log.info("Measuring what the release keeps")
        columns = column_likeness(true, rows, schema)
        classes = list(cohort.attributes.values())
        if cohort.given and true.given:
            classes.append(RowClasses(cohort.given.of_row, list(true.given.names)))
        faithfulness = Faithfulness(
            sum(column.likeness for column in columns) / len(columns),
            columns,
            *use_of_release(true, rows, schema, seed),
            small_classes(*class_sizes(classes)),
            len(true.test),
        )
        known = side_knowledge(cohort, schema, true, released, seed, outcome.notices)
        leaks = [
            replace(leak, side_knowledge=own)
            for leak, own in zip(outcome.attributes, known, strict=True)
        ]

        reasons = Unused.CONSTANT, Unused.EMPTY
        constants = tuple(name for name, why in features.unused.items() if why in reasons)
        method = self.options.build(true.target)
        assert isinstance(method, Match)
        fields = fields | {"pool_size": method.pool_size}
        protection: MatchProtection
        if isinstance(fit.fitted, FittedTable) and isinstance(fit.release, Generated):
            population, fidelity = _described(fit.fitted, fit.release.model, features)
            faithfulness = replace(faithfulness, fidelity=fidelity)
            fields = fields | {"profile": None}
            usual = {
                name: cohort.table[name].take(cohort.splits[0][:1]).stripped.each[0]
                for name in constants
            }
            protection = TableProtection(**fields, constants=usual, population=population)
        else:
            protection = PrototypeProtection(**fields, stand_ins=PrototypeCells({}, {}, constants))
        self.pools = _first_pools(protection, cohort, features)
        budget = self.options.max_advantage
        outcome = replace(
            outcome, attributes=leaks, faithfulness=faithfulness, max_advantage=budget
        )
        return outcome, protection


def _first_pools(
    protection: MatchProtection, cohort: Cohort, features: Features
) -> dict[str, np.ndarray]:
    """Of the people who are no training rows."""
    rows = np.concatenate(cohort.splits[1:])[:MOST_POOLED]
    x = np.vstack([split.x for split in features.data.splits[1:]])[:MOST_POOLED]
    places = np.column_stack([own.of_row[rows] for own in cohort.attributes.values()])
    given = cohort.given._replace(of_row=cohort.given.of_row[rows]) if cohort.given else None
    names = pool_names(places, protection.classes, given)
    return first_pools(
        protection.points_of(cohort.table.take(rows), x), names, protection.pool_size
    )


def _described(
    fitted: FittedTable, model: TableModel, features: Features
) -> tuple[Population, Fidelity]:
    """What later batches are compared with, and how true the held-out people's stand-ins are."""
    cohort, reader, (true, cleaned) = fitted.cohort, fitted.reader, fitted.last_batch
    everyone, rows = reader.cells(cohort.table), np.concatenate(cohort.splits)
    embedding = np.vstack([split.x[:, reader.embedded] for split in features.data.splits])
    people = true._replace(columns=[own.take(rows) for own in everyone], embedding=embedding)
    attributes = np.column_stack([own.of_row[rows] for own in cohort.attributes.values()])
    held_out, others = (own[: len(true.scores)] for own in (cohort.splits[2], cohort.splits[0]))
    comparison = HeldOutRows(
        model.generator,
        reader,
        " and ".join(label.name for label in cohort.roles.given),
        cohort.table.take(held_out),
        true.columns,
        cleaned.columns,
        [own.take(others) for own in everyone],
    )
    return Population.of(model, people, attributes), comparison.fidelity()

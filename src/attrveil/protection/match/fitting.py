"""The steps of `protect` in which `match` differs from other methods."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.auditing.protocols import MOST_ATTACKED_ROWS
from attrveil.engine.fitted import FittedEncoder
from attrveil.errors import InputError
from attrveil.files.column import Column, fold
from attrveil.files.table import Table
from attrveil.findings.outcome import Faithfulness, Outcome
from attrveil.inputs.cohort import Cohort, Features, cohort_of
from attrveil.inputs.labels import RowClasses
from attrveil.inputs.people import refuse_repeated_people
from attrveil.inputs.schema import FEWEST_ROWS, Unused
from attrveil.notices import Gravity, RefusalError, notice
from attrveil.protection.fitting.method import Fit, fit_method
from attrveil.protection.fitting.steps import Fitting
from attrveil.protection.match.class_sizes import class_sizes, small_classes
from attrveil.protection.match.likeness import column_likeness, use_of_release
from attrveil.protection.match.protection import MatchProtection
from attrveil.protection.match.side_knowledge import side_knowledge
from attrveil.protection.match.stand_ins import StandIns

log = logging.getLogger(__name__)

# No row has to certify, so most of the people make prototypes. The test rows measure what is kept.
SHARES = 0.65, 0.1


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
        return _without_rare_names(replace(cohort, notices=notices))

    def columns(self, cohort: Cohort, candidates: list[str]) -> list[str]:
        """A given column is released as it is. An identifier's stand-in would be a real one."""
        table, roles = cohort.table, cohort.roles
        given = {one.column_in(table).name for one in roles.given}
        named = set(map(fold, roles.names))
        identifiers = [n for n in candidates if fold(n) not in named and _identifies(table[n])]
        if identifiers:
            cohort.notices.append(notice("own_numbers", *identifiers))
        return [name for name in candidates if name not in {*given, *identifiers}]

    def features(self, cohort: Cohort, columns: list[str]) -> Features:
        """The vectors of a file of embeddings are averaged, however few dimensions they have."""
        features, settings = cohort.features(columns, dates=True), self.options.set
        has_words = features.schema.categories or features.schema.marked_numbers
        if settings.get("averaged") and has_words:
            raise InputError("averaged=true needs columns that hold nothing but numbers")
        if self.source.has_vectors and not has_words:
            self.options = self.options.model_copy(update={"set": {"averaged": True} | settings})
        return features

    def tested_aside(self, cohort: Cohort) -> list[str]:
        return []  # `apply` tests the id and the order of each batch

    def fit(self, features: Features, checkpoints: Path) -> Fit:
        """The guarantee needs no rows, so only those that the attackers get are drawn."""
        fit = fit_method(features.data, self.options)
        attacked = features.data.head(MOST_ATTACKED_ROWS)
        return replace(fit, fitted=FittedEncoder(fit.fitted.encoder, attacked, self.options.seed))

    def finished(
        self, outcome: Outcome, fields: dict[str, Any], cohort: Cohort, features: Features, fit: Fit
    ) -> tuple[Outcome, MatchProtection]:
        true, seed, schema = fit.fitted.data, self.options.seed, features.schema
        released, _ = fit.fitted.draw(fit.release)
        rows = released.map(lambda z: z[:, : true.train.x.shape[1]])  # without the target's scores
        log.info("Measuring what the release keeps")
        columns = column_likeness(true.test.x, rows.test.x, schema)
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

        constants = [
            n for n, why in features.unused.items() if why in (Unused.CONSTANT, Unused.EMPTY)
        ]
        donors = fit.fitted.encoder.diagnostics.get("donors")
        stand_ins = StandIns.of(cohort.table.take(cohort.splits[0]), schema, donors, constants)
        outcome = replace(outcome, attributes=leaks, faithfulness=faithfulness)
        return outcome, MatchProtection(**fields, stand_ins=stand_ins)


def _without_rare_names(cohort: Cohort) -> Cohort:
    """Names are saved and shown, and that of a tiny class may be one person's own value."""

    def is_rare(of_row: np.ndarray) -> list[bool]:
        return (np.bincount(of_row) < FEWEST_ROWS).tolist()

    def renamed(classes: RowClasses) -> RowClasses:
        names = enumerate(zip(classes.names, is_rare(classes.of_row), strict=True))
        return classes._replace(names=[f"(rare {n})" if rare else own for n, (own, rare) in names])

    given = cohort.given
    if given:
        values = enumerate(zip(given.names, is_rare(given.of_row), strict=True))
        given = given._replace(
            names=[(f"(rare {n})",) * len(own) if rare else own for n, (own, rare) in values]
        )
    attributes = {name: renamed(classes) for name, classes in cohort.attributes.items()}
    return replace(cohort, attributes=attributes, given=given)


def _identifies(column: Column) -> bool:
    """Whether the cells are long runs of digits, such as phone numbers, that nobody shares."""
    of_row, texts = Column(column.cells[:5000]).stripped
    filled = (texts != "").to_numpy()[of_row].sum()
    return bool(texts.str.fullmatch(r"\+?\d{7,}").sum() > 0.8 * filled)

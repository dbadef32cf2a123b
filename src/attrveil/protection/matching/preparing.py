"""A user's table on its way into `match`, and the prototypes on their way out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from attrveil.errors import InputError
from attrveil.inputs.caveats import is_about_repeats
from attrveil.inputs.cohort import Cohort, Features, cohort_of, has_number_target
from attrveil.inputs.labels import RowClasses
from attrveil.inputs.people import refuse_repeated_people
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import FEWEST_ROWS, Schema
from attrveil.inputs.source import Source
from attrveil.inputs.values import distinct, fold
from attrveil.inputs.wording import listed
from attrveil.protection.fitting import Fit
from attrveil.protection.request import Request
from attrveil.protection.stand_ins import StandIns

# No row has to certify, so most of the people make prototypes. The test rows measure what is kept.
SHARES = 0.65, 0.1


def match_cohort(table: pd.DataFrame, decimal: str, roles: Roles, seed: int) -> Cohort:
    """The rows are first put in an order that only their contents decide.

    Who is fitted on then says nothing of anyone's place in the file, so the guarantee also holds
    when this very table is released.
    """
    if len(roles.released_given) < len(roles.given):
        raise InputError(
            "match releases a given column unchanged, so there is nothing to predict of it. Give "
            "it as --given or as --target, not as both."
        )
    if roles.id:
        refuse_repeated_people(table, roles.id)
    order = np.argsort(pd.util.hash_pandas_object(table, index=False).to_numpy(), kind="stable")
    is_number = has_number_target(table, decimal, roles)
    roles = replace(roles, combined=False)  # the guarantee covers every combination as it is
    cohort = cohort_of(
        table.iloc[order], decimal, roles, SHARES, seed, any_number=True, number_target=is_number
    )
    # Missing labels limit the figures, but not the guarantee, which rests on no sample.
    caveats = [line for line in cohort.caveats if is_about_repeats(line)]
    notes = [*cohort.notes, *(line for line in cohort.caveats if line not in caveats)]
    return _without_rare_names(replace(cohort, notes=notes, caveats=caveats))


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


def request_for(request: Request, source: Source, schema: Schema) -> Request:
    """The vectors of a file of embeddings are averaged, however few dimensions they have."""
    has_words = schema.categories or schema.marked_numbers
    if request.settings.get("averaged") and has_words:
        raise InputError("averaged=true needs columns that hold nothing but numbers")
    if source.has_vectors and not has_words:
        return replace(request, settings={"averaged": True} | request.settings)
    return request


def columns_to_match(columns: list[str], cohort: Cohort) -> list[str]:
    """A given column is released as it is. An identifier's stand-in would be someone's real one."""
    table, roles = cohort.table, cohort.roles
    given = {label.column_in(table) for label in roles.given}
    withheld = {fold(name) for name in roles.names}
    identifiers = [n for n in columns if fold(n) not in withheld and _identifies(table[n])]
    if identifiers:
        cohort.notes.append(
            f"Columns left out, as they look like people's own numbers: {listed(identifiers)}."
        )
    return [name for name in columns if name not in {*given, *identifiers}]


def _identifies(cells: pd.Series) -> bool:
    """Whether the cells are long runs of digits, such as phone numbers, that nobody shares."""
    present = cells[:5000].dropna()
    if is_float_dtype(cells) and (present % 1 != 0).any():
        return False
    index, texts = distinct(present)
    filled = (texts != "").to_numpy()[index].sum()
    return bool(texts.str.fullmatch(r"\+?\d{7,}").sum() > 0.8 * filled)


def stand_ins_of(cohort: Cohort, features: Features, fit: Fit) -> StandIns:
    fitted = cohort.table.iloc[cohort.splits[0]]
    constants = [name for name, why in features.unused.items() if why in ("constant", "empty")]
    donors = fit.fitted.encoder.diagnostics.get("donors")
    return StandIns.of(fitted, features.schema, donors, constants)

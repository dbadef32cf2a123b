"""`apply` for `match`, which releases a whole batch at once."""

import hashlib
import hmac
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attrveil.core.dataset import Split
from attrveil.errors import InputError
from attrveil.inputs.caveats import repeats_sign
from attrveil.inputs.cohort import repeats_in
from attrveil.inputs.given import class_places, places_among, read_given
from attrveil.inputs.labels import Combinations, RowClasses
from attrveil.inputs.people import person_keys, refuse_repeated_people
from attrveil.inputs.source import find_column
from attrveil.inputs.values import fold
from attrveil.inputs.wording import listed
from attrveil.protection.matching import classes
from attrveil.protection.saved import SavedProtection


@dataclass(frozen=True)
class Batch:
    table: pd.DataFrame
    rows: Split  # `a` numbers the sets of people who are matched together
    attributes: dict[str, RowClasses]
    given: dict[str, pd.Series]  # the released cells of each given column
    ids: np.ndarray | None
    notes: list[str]


def read_batch(
    protection: SavedProtection, table: pd.DataFrame, x: np.ndarray, decimal: str, id: str | None
) -> Batch:
    """Refuses a batch that cannot be released, and notes whom the release will serve less well."""
    notes: list[str] = []
    attributes = _attributes(protection, table, decimal, notes)
    ids: np.ndarray | None = None
    if id:
        if fold(id) not in map(fold, table):
            raise InputError(f"the batch has no column '{id}', which protect was given as the id")
        refuse_repeated_people(table, id)
        ids = person_keys(table[find_column(table, id)])
    everyone = np.arange(len(table))
    if found := repeats_in(table, decimal, protection.roles, list(attributes.values()), everyone):
        notes.append(
            f"People seem to repeat. {repeats_sign(found)}. The guarantee needs one row for each "
            "person, and is void otherwise."
        )

    given = protection.given_cells(table, decimal)
    # The guarantee must hold for the given cells exactly as they are written.
    written = [RowClasses(index, list(texts)) for index, texts in map(_exact, given.values())]
    together = [*attributes.values(), *written]
    notes += _about_sizes(*classes.class_sizes(together))
    w = _given_places(protection, table, decimal, notes) if given else None
    rows = Split(x, np.zeros(len(x), int), Combinations.of(together).of_row, w)
    return Batch(table, rows, attributes, given, ids, notes)


def generator_for(
    protection: SavedProtection, batch: Batch, secret: bytes
) -> tuple[np.ndarray, np.random.Generator]:
    """An order of the rows, and a generator, that depend only on the secret and the batch.

    Releasing the same people again, in any order, thus gives each the same stand-in, and not a
    second draw.
    """
    features = protection.steady_features(batch.table, batch.rows.x)
    contents = pd.DataFrame(features).assign(w=batch.rows.strata)
    for name, found in batch.attributes.items():
        spelt_alike = np.array([fold(one) for one in found.names], object)
        contents[f"class of {name}"] = spelt_alike[found.of_row]
    if batch.ids is not None:
        contents["id"] = batch.ids
    hashes = pd.util.hash_pandas_object(contents, index=False).to_numpy()
    order = np.argsort(hashes, kind="stable")
    digest = hashlib.sha256(hashes[order].astype("<u8").tobytes()).digest()
    return order, np.random.default_rng(int.from_bytes(hmac.digest(secret, digest, "sha256")))


def _attributes(
    protection: SavedProtection, table: pd.DataFrame, decimal: str, notes: list[str]
) -> dict[str, RowClasses]:
    attributes = {}
    for label in protection.roles.sensitive:
        try:
            label.column_in(table)
        except InputError as error:
            raise InputError(
                f"match needs each person's '{label.column}' in order to hide it: {error}"
            ) from None
        found = label.read(table, decimal, any_number=True)
        notes += _about_strangers(label.name, found, protection.classes[label.name], decimal)
        attributes[label.name] = found.with_missing_class()
    return attributes


def _about_strangers(
    name: str, found: RowClasses, fitted: tuple[str, ...], decimal: str
) -> Iterator[str]:
    """A batch in which the column does not hold the attribute would be released unprotected."""
    missing = int((found.of_row < 0).sum())
    if missing > len(found.of_row) / 2:
        raise InputError(f"match needs each person's '{name}', but {missing:,} people have none")
    places = class_places(found.names, fitted, decimal)
    new = int((places[found.of_row[found.of_row >= 0]] < 0).sum())
    if new + missing > len(found.of_row) / 2:
        raise InputError(
            f"most people's '{name}' is none of the classes that protect saw, such as "
            f"{listed(list(fitted[:3]))}. If the column is right, run protect on this table."
        )
    if missing:
        yield (
            f"{missing:,} people have no '{name}'. They are matched as a class of their own, so "
            "their true class is not protected."
        )
    if new:
        yield (
            f"{new:,} people have a '{name}' that protect saw rarely or never. It is hidden like "
            "any class. If it stands for an unknown one, their true class is not protected."
        )


def _exact(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    index, values = pd.factorize(cells, sort=True, use_na_sentinel=False)
    return index, ["" if pd.isna(value) else str(value) for value in values]


def _about_sizes(names: list[str], sizes: np.ndarray) -> list[str]:
    poorly_served = sizes[sizes < classes.USELESS].sum()
    if poorly_served > sizes.sum() / 2:
        raise InputError(
            f"the batch is too small to be of use: {poorly_served:,} of its {sizes.sum():,} people "
            f"are in a class with under {classes.USELESS}, and their stand-ins would be nearly "
            "random. Release more people at once. For one person at a time there is channel."
        )
    small = classes.small_classes(names, sizes)
    return [classes.small_classes_sentence(small)] if small else []


def _given_places(
    protection: SavedProtection, table: pd.DataFrame, decimal: str, notes: list[str]
) -> np.ndarray:
    given = read_given(table, protection.roles.given, decimal)
    places = places_among(given.names, protection.given_values, decimal)[given.of_row]
    if new := int((places < 0).sum()):
        notes.append(
            f"{new:,} people have a given value that protect saw rarely or never. They are "
            "covered all the same, but their stand-ins come from everyone's."
        )
    return places

"""From a user's column to a generator's cells, and back in the column's own type and spelling."""

from dataclasses import replace

import numpy as np
import pandas as pd

from attrveil.files.column import Column, column_of
from attrveil.files.restoring import like
from attrveil.files.spelling import amounts_in, spelt_like
from attrveil.inputs.digests import gist_of
from attrveil.inputs.schema import EncodedColumn
from attrveil.synthesis.grids import Grid
from attrveil.synthesis.levels import CROWD, Cells


def cells_of(column: Column, encoded: EncodedColumn) -> Cells:
    column = replace(column)  # a copy, or the table would keep the readings in memory
    is_category = encoded.kind == "category"
    numbers = (
        np.full(len(column), np.nan) if is_category else amounts_in(column, encoded.date_format)
    )
    is_word, (of_row, texts) = np.isnan(numbers), column.stripped
    places, words = np.full(len(column), -1), texts.take(of_row[is_word])
    places[is_word], distinct = pd.factorize(words)
    gists = gists_of(distinct.tolist(), encoded)
    return Cells(
        numbers, places, distinct.tolist(), gists, "time" if encoded.date_format else "amount"
    )


def gists_of(words: list[str], encoded: EncodedColumn) -> list[str]:
    return [gist_of(word, encoded.kind != "category") for word in words]


def column_like(column: Column, own: Cells, drawn: Cells, encoded: EncodedColumn) -> Column:
    """The drawn cells, as they would stand in `column`, whose cells are `own`."""
    _, first_rows, of_row = np.unique(drawn.identities, return_index=True, return_inverse=True)
    texts = texts_like(column, own, drawn.take(first_rows), encoded)
    found = like(column, column_of(texts, column.notation), encoded.date_format)
    return _without_rare_categories(found, column).take(of_row)


def texts_like(column: Column, own: Cells, drawn: Cells, encoded: EncodedColumn) -> list[str]:
    """A value that the column has is spelt as most of its holders spell it."""
    written, is_number = column.written, drawn.of_row < 0
    people = np.bincount(written.of_row)
    first_rows = np.unique(written.of_row, return_index=True)[1]
    spellings = pd.DataFrame(
        {
            "text": written.texts,
            "people": people,
            "number": own.numbers[first_rows],
            "word": own.of_row[first_rows],
        }
    ).sort_values(["people", "text"])
    common = spellings[(spellings["people"] >= CROWD) & (spellings["word"] < 0)]
    of_number = dict(zip(common["number"].tolist(), common["text"].tolist(), strict=True))
    # A spelling of a few people would show whose it is, and so whether a stand-in is their value.
    is_shared = (spellings["people"] >= CROWD) & (spellings["word"] >= 0)
    words = spellings.loc[is_shared, ["word", "text"]].to_numpy(object)
    of_word = {own.words[place]: text for place, text in words}
    of_gist = {own.gists[place]: text for place, text in words}

    texts, numbers = np.empty(len(is_number), object), drawn.numbers[is_number]
    if len(numbers):
        spelt = zip(numbers.tolist(), spelt_like(column, numbers, encoded.date_format), strict=True)
        texts[is_number] = [of_number.get(number, text) for number, text in spelt]
    pairs = zip(drawn.words, drawn.gists, strict=True)
    each_word = np.array(
        [of_word.get(word, of_gist.get(gist, word)) for word, gist in pairs], object
    )
    texts[~is_number] = each_word[drawn.of_row[~is_number]]
    return texts.tolist()


def dimension_like(column: Column, means: np.ndarray) -> Column:
    """One dimension of an embedding, with the type and the decimals that it has in `column`."""
    if column.cells.dtype == np.float32:
        return Column(pd.Series(means, dtype=np.float32, name=column.name))
    known = column.numbers[:1000]
    grid = Grid.of(known[np.isfinite(known)], "amount") if len(known) >= CROWD else None
    means = np.round(means * grid.scale) / grid.scale if grid else means
    if column.cells.dtype == np.float64:
        return Column(pd.Series(means, name=column.name))
    values, of_row = np.unique(means, return_inverse=True)
    texts = spelt_like(column.take(np.arange(len(known))), values, None)
    return like(column, column_of(texts, column.notation), None).take(of_row)


def _without_rare_categories(found: Column, true: Column) -> Column:
    """A type lists its categories, which may be people's own values. Only a scale keeps all."""
    dtype = found.cells.dtype
    if not isinstance(dtype, pd.CategoricalDtype) or dtype.ordered:
        return found
    people = true.cells.value_counts().rename(str).reindex(dtype.categories.astype(str))
    is_own = people.between(1, CROWD - 1).to_numpy() & ~dtype.categories.isin(found.cells)
    return replace(found, cells=found.cells.cat.set_categories(dtype.categories[~is_own]))

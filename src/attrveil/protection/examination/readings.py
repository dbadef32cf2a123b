"""The ways to look at a column, and at the order of the rows."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from attrveil.inputs.moments import read_moments
from attrveil.inputs.values import as_texts, read_keys, read_numbers
from attrveil.protection.examination.clues import Amounts, Categories, Clue, Words

ROW_ORDER = "the row order"
RANGES, EXACT = "ranges of it", "its exact value"
LONGEST_CELL = 5000  # characters that are read
FEW_VALUES = 12  # so few are simply categories
PLACES_FROM_START, PLACES_FROM_END, SHAPE_LENGTH = 20, 6, 32
SHORT_TEXT = 32  # characters. Names, addresses and codes are read by their letters too.
MOST_WORDS = 50_000
RUN = 24  # rows with neighbouring values


def clues_of(cells: pd.Series, decimal: str, is_wide: bool) -> Iterator[Clue]:
    """The column's own value comes first, and the plainer readings before the others.

    In a wide table, a column of ever different fractions is taken for an embedding's dimension,
    and read only by its value.
    """
    name, numbers = str(cells.name), read_numbers(cells, decimal)
    index, values = pd.factorize(cells, use_na_sentinel=False)
    if len(values) < 2:
        return
    is_number = ~np.isnan(numbers)
    if is_wide and len(values) > len(cells) / 2 and np.isfinite(numbers).all() and any(numbers % 1):
        yield Amounts(name, "", numbers)
        return

    texts = as_texts(pd.Series(values))
    times = read_moments(cells, decimal, least_share=0)
    keys = read_keys(cells, decimal).cat
    by_key = keys.codes.to_numpy(np.int64), list(keys.categories)
    is_amount = is_number.sum() > (texts != "").to_numpy()[index].sum() / 2
    if times is not None:
        yield from clues_of_times(name, times)
    elif is_amount:
        yield from _of_amounts(Amounts(name, "", numbers))
    else:
        yield Categories(name, "", *by_key)
        if is_number.any():
            yield Amounts(name, "its numbers", numbers)
    if times is not None or is_amount:
        yield Categories(name, EXACT, *by_key)
    if len(texts) > len(keys.categories):
        yield Categories(name, "its spelling", index, list(texts))
    if len(texts) > FEW_VALUES:
        yield from _of_characters(name, texts, index)
        if is_amount and times is None:
            yield from _of_remainders(name, "its remainder", numbers, (7, 9, 12))
            if np.any(fractions := _finite(numbers) % 1):
                yield Amounts(name, "its fraction", fractions)
        is_read = is_number if times is None else times.notna().to_numpy()
        if texts[np.unique(index[~is_read])].str.contains(r"\pL").sum() > FEW_VALUES:
            yield from _of_words(name, texts, index)


def clues_of_order(lines: np.ndarray) -> Iterator[Clue]:
    """`lines` has each row's number in the file."""
    yield from _of_amounts(Amounts(ROW_ORDER, "", lines.astype(float)))
    yield Categories(ROW_ORDER, "rows close together", lines // 4, None)
    yield from _of_remainders(ROW_ORDER, "row number", lines, (2, 12, 5, 7))


def is_read_in_part(cells: pd.Series) -> bool:
    """Whether the column holds very long cells, or raw bytes, whose meaning no attack here sees."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    if pd.api.types.infer_dtype(cells) == "bytes":
        return True
    return bool((cells.astype("string[pyarrow]").str.len() > LONGEST_CELL).any())


def _of_amounts(amounts: Amounts) -> Iterator[Clue]:
    yield amounts
    name, missing = amounts.column, np.isnan(amounts.values)
    if missing.any():
        yield Amounts(name, "whether it is missing", missing.astype(float), _yes_or_no)
    yield Categories(name, RANGES, amounts.bands(), None)
    yield Categories(name, "narrow ranges of it", amounts.bands(1 + len(missing) // RUN), None)


def _of_remainders(
    name: str, reading: str, numbers: np.ndarray, periods: tuple[int, ...]
) -> Iterator[Clue]:
    """These find the weekday in a count of days, and turns that were taken."""
    for period in periods:
        remainders = (np.floor(_finite(numbers)) % period).astype(np.uint8)
        yield Categories(name, f"{reading} modulo {period}", remainders, [*map(str, range(period))])


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.nan_to_num(numbers, posinf=0, neginf=0)


def clues_of_times(name: str, times: pd.Series) -> Iterator[Clue]:
    days = (times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)
    yield from _of_amounts(Amounts(name, "", days.to_numpy(float), _day))
    parts = times.dt
    for reading, part, spelt in (
        ("time of day", parts.hour * 60 + parts.minute, _clock),
        ("weekday", parts.day_of_week, lambda day: calendar.day_name[int(day)]),
        ("month", parts.month, lambda month: calendar.month_name[int(month)]),
        ("day of the month", parts.day, "{:.0f}".format),
    ):
        if part.nunique() > 1:
            amounts = Amounts(name, reading, part.to_numpy(float, na_value=np.nan), spelt)
            yield amounts
            yield Categories(name, reading, amounts.bands(96), None)


def _of_characters(name: str, texts: pd.Series, index: np.ndarray) -> Iterator[Clue]:
    """How the cells are written: this finds rounding, padding and digits that encode something."""

    def of(reading: str, parts: pd.Series) -> Iterator[Clue]:
        codes, names = pd.factorize(parts.fillna(""))
        if 1 < len(names) < len(texts):
            small = codes.astype(np.min_scalar_type(len(names)))
            yield Categories(name, reading, small[index], list(names))

    shape = texts.str[:SHAPE_LENGTH]
    for kind, stand_in in ((r"\d", "9"), (r"\p{Lu}", "A"), (r"\p{Ll}", "a")):
        shape = shape.str.replace(kind, stand_in, regex=True)
    yield from of("its format", shape)
    lengths = texts.str.len()
    yield Amounts(name, "its length", lengths.to_numpy(float)[index])
    for place in range(1, min(PLACES_FROM_END, lengths.max()) + 1):
        reading = "its last character" if place == 1 else f"character {place} from its end"
        yield from of(reading, texts.str[-place:].str[:1].where(lengths >= place))
    # All cells share whatever start the first and the last in sorted order share.
    ends = zip(texts[lengths > 0].min(), texts.max(), strict=False)
    shared = next((place for place, (first, last) in enumerate(ends) if first != last), 0)
    for place in range(shared, min(shared + PLACES_FROM_START, lengths.max())):
        yield from of(f"character {place + 1}", texts.str[place : place + 1])
    for count in (2, 3):
        yield from of(f"its first {count} characters", texts.str[:count])
        yield from of(f"its last {count} characters", texts.str[-count:])


def _of_words(name: str, texts: pd.Series, index: np.ndarray) -> Iterator[Clue]:
    texts = texts.str[:LONGEST_CELL]
    readers: dict[str, dict[str, object]] = {
        "its words": {"token_pattern": r"[^\W\d]+|\d+|[^\w\s]", "ngram_range": (1, 2)},
        "its capitals": {"analyzer": _words_with_capitals},
    }
    # Some scripts put no spaces between words.
    is_unspaced = texts.str.count(" ").sum() < texts.str.len().sum() / 20
    if texts.str.len().median() <= SHORT_TEXT or is_unspaced:
        readers["its letters"] = {"analyzer": "char_wb", "ngram_range": (2, 4)}
    for reading, settings in readers.items():
        reader = CountVectorizer(binary=True, min_df=2, max_features=MOST_WORDS, **settings)
        read = texts.str[: 4 * SHORT_TEXT] if reading == "its letters" else texts
        with suppress(ValueError):  # no word occurs twice
            present = sparse.csr_array(reader.fit_transform(read))[index]
            yield Words(name, reading, present, reader.get_feature_names_out())


def _words_with_capitals(text: str) -> list[str]:
    return [] if text.islower() else [w for w in re.findall(r"[^\W\d]+", text) if w != w.lower()]


def _day(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))


def _clock(minutes: float) -> str:
    return f"{int(minutes) // 60:02}:{int(minutes) % 60:02}"


def _yes_or_no(flag: float) -> str:
    return "yes" if flag else "no"

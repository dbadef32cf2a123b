"""The ways to look at a column, and at the order of the rows."""

import calendar
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from attrveil.auditing.cycles import Cycles
from attrveil.auditing.readings import Amounts, Categories, Reading
from attrveil.files.column import Column
from attrveil.files.dates import days_since_1970
from attrveil.findings.outcome import ROW_ORDER

RANGES, EXACT = "ranges of it", "its exact value"
LONGEST_CELL = 5000  # characters that are read
FEW_VALUES = 12  # so few are simply categories
PLACES_FROM_START, PLACES_FROM_END, SHAPE_LENGTH = 20, 6, 32
RUN = 24  # rows with neighbouring values


def readings_of(column: Column, is_wide: bool) -> Iterator[Reading]:
    """The column's own value comes first, and the plainer readings before the others.

    In a wide table, a column of ever different fractions is taken for an embedding's dimension,
    and read only by its value.
    """
    name, numbers, is_number = column.name, column.numbers, ~np.isnan(column.numbers)
    if (distinct := column.cells.nunique(dropna=False)) < 2:
        return
    if is_wide and distinct > len(column) / 2 and np.isfinite(numbers).all() and any(numbers % 1):
        yield Amounts(name, "", numbers)
        return

    (index, texts), times = column.written, column.times
    by_key = column.keys.of_row, column.keys.texts.tolist()
    is_amount = is_number.sum() > (texts != "").to_numpy()[index].sum() / 2
    if times is not None:
        yield from _of_times(name, times)
    elif is_amount:
        yield from _of_amounts(Amounts(name, "", numbers))
    else:
        yield Categories(name, "", *by_key)
        if is_number.any():
            yield Amounts(name, "its numbers", numbers)
    if times is not None or is_amount:
        yield Categories(name, EXACT, *by_key)
    if len(texts) > len(column.keys.texts):
        yield Categories(name, "its spelling", index, list(texts))
    if len(texts) > FEW_VALUES:
        yield from _of_characters(name, texts, index)
        if is_amount and times is None:
            yield from _of_remainders(name, "its remainder", numbers, (7, 9, 12))
            if np.any(fractions := _finite(numbers) % 1):
                yield Amounts(name, "its fraction", fractions)
        is_read = is_number if times is None else times.notna().to_numpy()
        if texts[np.unique(index[~is_read])].str.contains(r"\pL").sum() > FEW_VALUES:
            from attrveil.auditing.texts import readings_of_words  # scikit-learn is slow to import

            yield from readings_of_words(name, texts.str[:LONGEST_CELL], index)


def readings_of_id(ids: Column) -> Iterator[Reading]:
    """Beyond what any column shows: ids that were handed out in turn put the people in order."""
    of_row, texts = ids.stripped
    parts = texts.str.extract(r"^(.*?)(\d{1,15})\D*$")
    ranked = pd.DataFrame({"start": parts[0], "number": pd.to_numeric(parts[1]), "text": texts})
    ranks = np.argsort(ranked.sort_values(list(ranked)).index)[of_row]
    yield Amounts(ids.name, "its order", ranks.astype(float))
    yield Cycles(ids.name, "runs or cycles in its order", ranks)


def readings_of_order(lines: np.ndarray) -> Iterator[Reading]:
    """`lines` has each row's number in the file."""
    yield from _of_amounts(Amounts(ROW_ORDER, "", lines.astype(float)))
    yield Categories(ROW_ORDER, "rows close together", lines // 4, None)
    yield from _of_remainders(ROW_ORDER, "row number", lines, (2, 12, 5, 7))
    yield Cycles(ROW_ORDER, "runs or cycles", lines)


def is_read_in_part(column: Column) -> bool:
    """Whether the column holds very long cells, or raw bytes, whose meaning no attack here sees."""
    is_bytes = pd.api.types.infer_dtype(column.cells) == "bytes"
    return is_bytes or (
        not column.holds_numbers and column.written.texts.str.len().max() > LONGEST_CELL
    )


def _of_amounts(amounts: Amounts) -> Iterator[Reading]:
    yield amounts
    name, missing = amounts.column, np.isnan(amounts.values)
    if missing.any():
        yield Amounts(name, "whether it is missing", missing.astype(float), _yes_or_no, True)
    yield Categories(name, RANGES, amounts.bands(), None)
    yield Categories(name, "narrow ranges of it", amounts.bands(1 + len(missing) // RUN), None)


def _of_remainders(
    name: str, aspect: str, numbers: np.ndarray, periods: tuple[int, ...]
) -> Iterator[Reading]:
    """These find the weekday in a count of days, and turns that were taken."""
    for period in periods:
        remainders = (np.floor(_finite(numbers)) % period).astype(np.uint8)
        yield Categories(name, f"{aspect} modulo {period}", remainders, [*map(str, range(period))])


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.nan_to_num(numbers, posinf=0, neginf=0)


def _of_times(name: str, times: pd.Series) -> Iterator[Reading]:
    yield from _of_amounts(Amounts(name, "", days_since_1970(times), _day))
    parts = times.dt
    yield from _of_part(name, "time of day", parts.hour * 60 + parts.minute, _clock)
    yield from readings_of_weekday(name, times)
    yield from _of_part(name, "month", parts.month, lambda month: calendar.month_name[int(month)])
    yield from _of_part(name, "day of the month", parts.day, "{:.0f}".format, always=False)


def readings_of_weekday(name: str, times: pd.Series) -> Iterator[Reading]:
    return _of_part(name, "weekday", times.dt.day_of_week, lambda day: calendar.day_name[int(day)])


def _of_part(
    name: str, aspect: str, part: pd.Series, spelt: Callable[[float], str], always: bool = True
) -> Iterator[Reading]:
    if part.nunique() > 1:
        amounts = Amounts(name, aspect, part.to_numpy(float, na_value=np.nan), spelt, always)
        yield amounts
        yield Categories(name, aspect, amounts.bands(96), None)


def _of_characters(name: str, texts: pd.Series, index: np.ndarray) -> Iterator[Reading]:
    """How the cells are written: this finds rounding, padding and digits that encode something."""

    def of(aspect: str, parts: pd.Series) -> Iterator[Reading]:
        codes, names = pd.factorize(parts.fillna(""))
        if 1 < len(names) < len(texts):
            small = codes.astype(np.min_scalar_type(len(names)))
            yield Categories(name, aspect, small[index], list(names))

    shape = texts.str[:SHAPE_LENGTH]
    for kind, stand_in in ((r"\d", "9"), (r"\p{Lu}", "A"), (r"\p{Ll}", "a")):
        shape = shape.str.replace(kind, stand_in, regex=True)
    yield from of("its format", shape)
    lengths = texts.str.len()
    yield Amounts(name, "its length", lengths.to_numpy(float)[index])
    for place in range(1, min(PLACES_FROM_END, lengths.max()) + 1):
        aspect = "its last character" if place == 1 else f"character {place} from its end"
        yield from of(aspect, texts.str[-place:].str[:1].where(lengths >= place))
    # All cells share whatever start the first and the last in sorted order share.
    ends = zip(texts[lengths > 0].min(), texts.max(), strict=False)
    shared = next((place for place, (first, last) in enumerate(ends) if first != last), 0)
    for place in range(shared, min(shared + PLACES_FROM_START, lengths.max())):
        yield from of(f"character {place + 1}", texts.str[place : place + 1])
    for count in (2, 3):
        yield from of(f"its first {count} characters", texts.str[:count])
        yield from of(f"its last {count} characters", texts.str[-count:])


def _day(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))


def _clock(minutes: float) -> str:
    return f"{int(minutes) // 60:02}:{int(minutes) % 60:02}"


def _yes_or_no(flag: float) -> str:
    return "yes" if flag else "no"

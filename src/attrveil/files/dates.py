"""Dates and times. pandas reads them; this lists the formats that it is asked to try."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

MOSTLY = 0.9
DATE_LIKE = r".*\d.*[-./ ].*[-./ ].*\d.*|[A-Za-z]+ \d+, \d+.*"
# A protection stores the format of each date that it learns from, and tries it first.
FORMATS = [
    "ISO8601",
    *(
        f"{day}{time}"
        for day in (
            *(f"%d{s}%m{s}{year}" for s in "./-" for year in ("%Y", "%y")),
            *(f"%m{s}%d{s}{year}" for s in "/-" for year in ("%Y", "%y")),
            *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
        )
        for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    ),
]
CLOCK_LIKE = r"\d\d?:\d\d.*"
CLOCK_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
ZONED = r"(:\d\d(?:\.\d+)?)( ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))$"
PLACEHOLDERS = 3
SERVER_LOG = "%d/%b/%Y:%H:%M:%S %z"
YEAR, MONTH, DAY = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# These could be other numbers or codes, so nearly all of a column's values must have the shape.
FORMAT_BY_SHAPE = {
    f"{YEAR}{MONTH}{DAY}": "%Y%m%d",
    f"{DAY}{MONTH}{YEAR}": "%d%m%Y",
    f"{MONTH}{DAY}{YEAR}": "%m%d%Y",
    rf"{YEAR}{MONTH}{DAY}\d{{4}}": "%Y%m%d%H%M",
    rf"{YEAR}{MONTH}{DAY}\d{{6}}": "%Y%m%d%H%M%S",
    rf"{YEAR}{MONTH}{DAY}T\d{{4,6}}Z?": "ISO8601",
    f"{YEAR}{MONTH}": "%Y%m",
    f"{YEAR}-{MONTH}": "%Y-%m",
    f"{MONTH}/{YEAR}": "%m/%Y",
}
QUARTER = f"{YEAR}-?Q[1-4]"
SHORT_NUMBER, UNIX_TIME = r"-?\d{1,5}(\.\d*)?", r"[12]\d{9}(\d{3})?(\.\d+)?"
UNIX_SECONDS = 10**9, 2.2 * 10**9  # the years 2001 to 2039


def parsed(texts: pd.Series, form: str | None) -> pd.Series:
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True)


def days_since_1970(times: pd.Series) -> np.ndarray:
    return ((times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)).to_numpy(float)


def days_by_format(texts: pd.Series, known: str | None = None) -> dict[str, np.ndarray]:
    """The days under each format that reads the most of these distinct texts. A blank must be NA.

    A format must read all but a few of them, which are then placeholders such as "unknown".
    """
    sample = texts.dropna().head(20)
    forms = [known] if known else []
    for shape, own in ((DATE_LIKE, FORMATS), (CLOCK_LIKE, CLOCK_FORMATS)):
        forms += own if sample.str.fullmatch(shape).sum() > len(sample) / 2 else []
    tried = [form for form in forms if parsed(sample, form).isna().sum() <= PLACEHOLDERS]
    times = {form: parsed(texts, form) for form in tried}
    most = max((own.count() for own in times.values()), default=0)
    if texts.count() - most > (PLACEHOLDERS if known else min(PLACEHOLDERS, most // 2)):
        return {}
    return {form: days_since_1970(own) for form, own in times.items() if own.count() == most}


def format_by_shape(texts: pd.Series) -> str | None:
    """The format of dates such as 20240131, if nearly all of the texts have its shape."""
    shares = ((form, texts.str.fullmatch(shape).mean()) for shape, form in FORMAT_BY_SHAPE.items())
    return next((form for form, share in shares if share >= MOSTLY), None) if len(texts) else None


def without_zones(texts: pd.Series) -> pd.Series:
    """Times as a clock on the wall shows them."""
    return texts.str.replace(ZONED, r"\1", regex=True)


def any_times(texts: pd.Series, numbers: np.ndarray) -> pd.Series | None:
    """Whichever of the texts are times, in any formats. If in doubt, the day comes first."""
    sample = texts.dropna().iloc[:: 1 + texts.count() // 50]

    def have(shape: str) -> float:
        return float(sample.str.fullmatch(shape).mean())

    if texts.count() < 2 or have(SHORT_NUMBER) >= MOSTLY:
        return None
    if form := format_by_shape(sample):
        times = parsed(texts, form)
    elif have(QUARTER) >= MOSTLY:
        quarters = pd.PeriodIndex(texts.where(texts.str.fullmatch(QUARTER)), freq="Q")
        times = pd.Series(quarters.to_timestamp().tz_localize("UTC"))
    elif have(DATE_LIKE) >= MOSTLY / 2:
        times = _in_several_formats(texts, sample)
    elif have(UNIX_TIME) >= MOSTLY:
        seconds = pd.Series(np.where(numbers < 1e12, numbers, numbers / 1000))
        times = pd.to_datetime(seconds.where(seconds.between(*UNIX_SECONDS)), unit="s", utc=True)
    else:
        return None
    return times if times.count() >= texts.count() / 3 else None  # some codes happen to be dates


def _in_several_formats(texts: pd.Series, sample: pd.Series) -> pd.Series:
    """The format that reads the most of the sample goes first."""
    with warnings.catch_warnings(action="ignore"):  # of whether the day comes first
        guessed = [guess_datetime_format(text[:60]) for text in sample.iloc[:10]]
    forms = [*FORMATS, SERVER_LOG, *filter(None, guessed)]
    read = {form: parsed(sample, form).notna() for form in forms}
    times = pd.Series(pd.NaT, texts.index, "datetime64[s, UTC]")
    for form in sorted(read, key=lambda form: -read[form].sum()):
        if (times[sample.index].isna() & read[form]).any():
            times = times.fillna(parsed(texts[times.isna()], form).dt.as_unit("s"))
    return times

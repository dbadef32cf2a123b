"""Numbers, however they are spelt."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

# These mean "missing" among numbers and dates. Among words, only an empty cell does.
BLANKS = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n"),
    *("?", "-", "–", "—", "."),
    *("#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?"),
}
WORDS = {"true": 1, "false": 0} | {
    sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")
}
GAPS = " \u00a0\u202f'’"
GROUPING = {".": f"[,{GAPS}]", ",": f"[.{GAPS}]"}  # by the decimal mark
NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in GROUPING.items()
}
UNITS = re.compile("^'|[ \u00a0]*[$€£¥%][ \u00a0]*")
MINUS_AT_THE_END = re.compile(r"\((.*)\)|(.*[0-9])-")
VOTERS = 2000  # distinct cells of a column


def number_in(text: str, decimal: str = ".") -> float:
    """NaN if the text is no number. `decimal` settles a text such as 1,234."""
    bare = _bare(text)
    for mark in (decimal, *NUMBER):
        if NUMBER[mark].fullmatch(bare):
            return float(re.sub(GROUPING[mark], "", bare).replace(",", "."))
    return WORDS.get(text.lower(), math.nan)


def numbers_in(texts: pd.Series, decimal: str) -> np.ndarray:
    """`number_in` for many texts. Arrow reads the plain ones, which is far quicker."""
    cells = pa.array(texts)
    plain = compute.match_substring_regex(cells, rf"^-?[0-9]+([{decimal}][0-9]+)?$")
    is_plain, numbers = np.asarray(plain), np.empty(len(cells))
    numbers[is_plain] = compute.replace_substring(cells.filter(plain), ",", ".").cast(pa.float64())
    others = cells.filter(~is_plain).to_pylist()
    numbers[~is_plain] = [number_in(text, decimal) for text in others]
    return numbers


def decimal_mark(columns: Iterable[tuple[str, pd.Series]]) -> tuple[str | None, str | None]:
    """The mark, if the columns' texts show it; and a column whose values depend on which it is."""
    votes, doubtful = np.zeros(2, int), None
    for name, texts in columns:
        bare = [_bare(text) for text in texts.head(VOTERS)]
        point, comma = (np.array([bool(NUMBER[mark].fullmatch(t)) for t in bare]) for mark in ".,")
        if (point | comma).mean() >= 0.5:
            votes += (point & ~comma).sum(), (comma & ~point).sum()
            if (point & comma & ["." in text or "," in text for text in bare]).any():
                doubtful = name
    return ".,"[votes.argmax()] if votes.any() else None, doubtful


def _bare(text: str) -> str:
    """The text without its units, and with every way to write a minus as a leading hyphen."""
    text = UNITS.sub("", text).replace("−", "-")
    negative = MINUS_AT_THE_END.fullmatch(text)
    return negative.expand(r"-\1\2") if negative else text

"""Numbers that name something, and measure nothing."""

import numpy as np
import pandas as pd

from attrveil.files.column import Column
from attrveil.synthesis.levels import CROWD

LETTERED = r"[A-Za-z]{1,4}[-.]?\d[\w.-]*|\d+[A-Za-z]\d*"  # such as V58, E-11.9 and 12A
PADDED_OR_LONG = r"0\d+|\d{16,}"
NOTABLE_SHARE = 0.02


def holds_codes(column: Column, whole_rows: bool) -> bool:
    """Whether a column of mostly numbers shows that they are codes.

    With `whole_rows`, it is enough that a number between two of them would be none of their kind.
    """
    if whole_rows and isinstance(column.cells.dtype, pd.CategoricalDtype):
        return True
    if column.holds_numbers and not (whole_rows and (np.abs(column.numbers) >= 1e15).any()):
        return False
    of_row, texts = column.stripped
    people = np.bincount(of_row)
    are_shared = people[people >= CROWD].sum() > len(column) / 2
    is_word = np.isnan(column.numbers[np.unique(of_row, return_index=True)[1]])
    lettered = people[is_word & texts.str.fullmatch(LETTERED).to_numpy()].sum()
    if lettered >= max(CROWD, 0 if are_shared else NOTABLE_SHARE * len(column)):
        return True
    return bool(whole_rows and are_shared and texts.str.fullmatch(PADDED_OR_LONG).any())

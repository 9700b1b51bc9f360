"""Columns whose digits are labels and not amounts: codes, phone numbers and dates."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Mask
from eigenflow.readers.grid import stacked
from eigenflow.readers.names import is_date_name, is_id_name, is_personal_name
from eigenflow.readers.texts import COMPACT_DATE, PHONE

# Zero-padded numbers, those with more digits than a float keeps, and phone numbers.
_CODE = rf"^(0[0-9]+|[1-9][0-9]{{15,}})$|{PHONE}"
_SERIAL_DATE = r"^[1-5][0-9]{4}([.,][0-9]+)?$"  # days since 1900, as a spreadsheet stores them


def digit_labels(
    columns: Sequence[pl.Series],
    names: Sequence[str],
    stored: Array | None = None,
    first_unnamed: bool = False,
) -> set[str]:
    """Judge columns by some of their rows. `stored` is that of a `Batch`."""
    if not names:
        return set()
    text = stacked([column.cast(pl.String) for column in columns]).str.strip_chars()

    def cells(pattern: str) -> Mask:
        return text.str.contains(pattern).fill_null(False).to_numpy().reshape(len(names), -1)

    digits = cells(r"^[0-9]+(\.0)?$").sum(axis=1)
    amounts = cells(r"^-?[0-9]*[.,][0-9]*[1-9]|^-[0-9]").sum(axis=1)
    coded = cells(_CODE) if stored is None else cells(_CODE) & np.isnan(stored.T)
    # One 05 among plain numbers is a way of typing 5.
    is_code = coded.sum(axis=1) > np.minimum(digits // 2, np.maximum(digits // 20, 1))
    is_code |= (cells(COMPACT_DATE).sum(axis=1) == digits) & (digits > 0)
    is_code[0] |= first_unnamed
    days = cells(_SERIAL_DATE).sum(axis=1)
    long = cells(r"^[0-9]{7,}(\.0)?$").sum(axis=1)
    return {
        name
        for at, name in enumerate(names)
        if (not amounts[at] and (is_code[at] or is_id_name(name)))
        or (long[at] and not amounts[at] and is_personal_name(name))
        or (days[at] >= max(digits[at] + amounts[at], 1) and is_date_name(name))
    }

"""Columns of measurements that would pass for text: '5.1 cm', '(2.5)' or '2.5-'."""

import polars as pl

from eigenflow.errors import InputError
from eigenflow.findings import quoted
from eigenflow.readers.columns import Columns

MOST_DOSES = 12  # A few values such as '10 mg' or '24 h' are groups or labels.
JUDGED_ROWS = 10_000
_AMOUNT = r"[$€£¥]? ?[.,]?[0-9][0-9.,]* ?[%€]?"
_OTHERWISE = "If the column is not to be analysed, name it in data.exclude_columns or data.id."


def refuse_worded_amounts(table: Columns, name: str) -> None:
    """Stop at such a column, so that it does not leave the analysis unnoticed."""
    text = table.texts[name].head(JUDGED_ROWS)
    # They are not read as negatives, as a laboratory brackets a value that is too low to quantify.
    if (row := _first_negative(text)) is not None:
        problem, remedy = "written like", "If those are negative, put a minus sign in front."
    elif (row := _first_with_unit(text)) is not None:
        problem, remedy = "with a unit, such as", "Move the unit into the column's name."
    else:
        return
    raise InputError(
        f"Column {quoted(name)} holds numbers {problem} {quoted(text[row])}.",
        place=table.place(row),
        remedy=f"{remedy} {_OTHERWISE}",
    )


def are_amounts(distinct: pl.Series) -> bool:
    """Whether distinct values are measurements. '1A', '24 h' and '(1)' may well be labels."""
    text = distinct.head(JUDGED_ROWS).drop_nulls()
    if len(text) <= MOST_DOSES:
        return False
    fractions = 2 * text.str.contains(r"[0-9][.,][0-9]").sum() > len(text)
    if _first_negative(text) is not None:
        return fractions or text.str.contains(r"^[0-9]+$").any()
    return fractions and _first_with_unit(text) is not None


def _first_negative(text: pl.Series) -> int | None:
    negative = text.str.contains(rf"^(\( ?{_AMOUNT} ?\)|{_AMOUNT} ?[-−])$")
    numbers = negative | text.str.contains(rf"^{_AMOUNT}$")
    found = negative.any() and 2 * numbers.sum() > text.count()
    return int(negative.arg_true()[0]) if found else None


def _first_with_unit(text: pl.Series) -> int | None:
    parts = text.str.extract_groups(
        r"^([$€£¥]?) ?[-+]?[0-9][0-9.,]* ?([^0-9]{0,8})$"
    ).struct.unnest()
    units = (parts[:, 0] + parts[:, 1]).replace("", None)
    found = (2 * units.drop_nulls().unique_counts() > text.count()).any()
    return int(units.is_not_null().arg_true()[0]) if found else None

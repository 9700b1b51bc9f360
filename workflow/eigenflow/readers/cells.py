"""What a cell of text holds: a number as people write it, a mark for a gap, or something else."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenflow.arrays import Array

Kinds = NDArray[np.uint8]


class Cell(IntEnum):
    EMPTY = 0
    NUMBER = 1
    MARKER = 2  # stands for a gap
    WORD = 3
    # The rest are meant as numbers, but cannot be used as they stand.
    POINT = 4  # a number only if the decimal mark is a point
    COMMA = 5  # a number only if it is a comma
    AMBIGUOUS = 6  # one number or another, such as 1.010
    CENSORED = 7  # such as <0.05
    INFINITE = 8


NOT_DETECTED = frozenset({"n.d.", "n.d", "n. d.", "nd", "n/d", "n.n.", "not detected"})
# These mark a gap among words too, where '-' may be a strand and 'ND' a state.
TEXT_MARKERS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "n. a.", "<na>", "nan", "null", ".", "?", "\\n", "#n/a", "#nv"}
)
MARKERS = (
    NOT_DETECTED
    | TEXT_MARKERS
    | {"-", "--", "---", "–", "—", "−", "..", "...", "*", "**", "***", "-nan", "none", "missing"}
    | {"n.b.", "n. b.", "k.a.", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
    | {"#wert!", "#zahl!", "#bezug!"}
)

_NUMERALS = r"^[-+−–]?\s*[0-9.,][-+−0-9.,\s'’eE]*%?$"
_SPACED_THOUSANDS = r"^[-+]?[0-9]{1,3}([\s'’][0-9]{3})+([.,][0-9]*)?$"
_CENSORED = r"(?i)^([<>≤≥]=?\s*(-?[0-9.,]+\s*%?|[a-z.]{2,5})|bdl|bl?o?q|l?lo[dq])$"
_INFINITE = r"(?i)^[-+−]?(inf|infinity|∞)$"


def parse_cells(
    cells: pl.Series, mark: str | None, codes: Collection[str] = ()
) -> tuple[Array, Kinds]:
    """Return each cell's value and kind. `mark` is the decimal mark, if it is settled.

    A cell that is a number under either mark has that value, also where its kind is not NUMBER.
    """
    values = _plain_numbers(cells, mark).to_numpy(writable=True)
    plain = np.isfinite(values)
    kinds = plain.astype(np.uint8)
    rest = np.flatnonzero(~plain & cells.is_not_null().to_numpy())
    if len(rest):
        others = cells.gather(rest).to_frame("cell")
        meanings = _meanings(others.unique(), mark, codes)
        found = others.join(meanings, on="cell", how="left", maintain_order="left")
        values[rest], kinds[rest] = found["value"].to_numpy(), found["kind"].to_numpy()
    return values, kinds


def numeric_codes(codes: Collection[str], mark: str | None) -> list[float]:
    """The numbers that data.missing_codes stands for, also as float32 rounds them."""
    written = pl.Series(list(codes), dtype=pl.String)
    exact = pl.concat([_plain_numbers(written, own) for own in {".", mark or "."}]).drop_nulls()
    return [*exact, *exact.cast(pl.Float32)]


def meant_as_numbers(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == Cell.NUMBER) | (kinds > Cell.WORD))


def tidy(cells: pl.Series) -> pl.Series:
    """Make text that looks alike equal: no spaces around it, one kind of space and of accent."""
    text = cells.str.strip_chars().str.strip_chars("\0\ufeff\u200b").str.normalize("NFC")
    text = text.str.replace_all("\u00a0", " ", literal=True)
    return text.replace("", None)


def as_text(column: pl.Series) -> pl.Series:
    """Write numbers as a person would: 3, not 3.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _plain_numbers(cells: pl.Series, mark: str | None) -> pl.Series:
    if mark is None:
        return cells.cast(pl.Int64, strict=False).cast(pl.Float64)
    if mark == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    return cells.cast(pl.Float64, strict=False)


def _meanings(distinct: pl.DataFrame, mark: str | None, codes: Collection[str]) -> pl.DataFrame:
    text, digits, point, comma = map(pl.col, ("text", "digits", "point", "comma"))
    bare = text.str.replace_all("[−–]", "-").str.replace_all(r"^([-+])\s+|\s*%$", "$1")
    joined = digits.str.replace_all(r"[\s'’]", "")
    marked = {None: pl.when(point == comma).then(point), ".": point, ",": comma}[mark]
    value = pl.coalesce(marked, point, comma)
    rules = [
        (text == "", Cell.EMPTY),
        (text.str.to_lowercase().is_in([*MARKERS, *map(str.lower, codes)]), Cell.MARKER),
        (value.is_infinite() | text.str.contains(_INFINITE), Cell.INFINITE),
        (marked.is_not_null(), Cell.NUMBER),
        (point.is_not_null() & comma.is_not_null(), Cell.AMBIGUOUS),
        (point.is_not_null(), Cell.POINT),
        (comma.is_not_null(), Cell.COMMA),
        (text.str.contains(_CENSORED), Cell.CENSORED),
    ]
    kind = pl.coalesce(*(pl.when(rule).then(int(kind)) for rule, kind in rules), int(Cell.WORD))
    return (
        distinct.lazy()
        .with_columns(text=pl.col("cell").str.strip_chars().str.strip_chars("\0\ufeff\u200b"))
        .with_columns(digits=pl.when(text.str.contains(_NUMERALS)).then(bare))
        .with_columns(
            digits=pl.when(digits.str.contains(_SPACED_THOUSANDS)).then(joined).otherwise(digits)
        )
        .with_columns(point=_number(digits, ".", ","), comma=_number(digits, ",", "."))
        .select("cell", value=value, kind=kind.cast(pl.UInt8))
        .collect()
    )


def _number(digits: pl.Expr, mark: str, group: str) -> pl.Expr:
    grouped = rf"[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+"
    valid = digits.str.contains(rf"^[-+]?([0-9]*|{grouped})([{mark}][0-9]*)?([eE][-+]?[0-9]+)?$")
    plain = digits.str.replace_many([group, mark], ["", "."])
    return pl.when(valid).then(plain.cast(pl.Float64, strict=False))

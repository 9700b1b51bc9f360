"""A table whose columns are numbers or text, and the conversion of a batch of rows into one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.readers.cells import Cell, as_text, numeric_codes, parse_cells, tidy
from eigenflow.readers.grid import Batch, stacked
from eigenflow.readers.origin import Origin
from eigenflow.tables.paging import derived, in_pieces, kept_rows, rows_of
from eigenflow.tables.sparse import SparseValues

# The cells of numeric columns that are neither empty nor a number.
ODD = {
    "row": pl.Int64,  # position in the table
    "name": pl.String,  # of its column in the table
    "text": pl.String,
    "kind": pl.UInt8,  # a Cell
    "line": pl.Int64,
    "lines_of": pl.String,  # such as 'data.csv, line'
    "heading": pl.String,  # of its column in the file, which differs if variables are in rows
}


@dataclass(frozen=True)
class Plan:
    """How each column is read."""

    numeric: tuple[str, ...]
    text: tuple[str, ...]
    mark: str | None  # the decimal mark, once the file or the settings have settled it
    codes: tuple[str, ...]  # data.missing_codes
    messy: frozenset[str] = frozenset()  # numeric columns that hold more than plain numbers
    labels: frozenset[str] = frozenset()  # text columns that stay so, whatever they hold
    unseen: frozenset[str] = frozenset()  # with no number in the first rows, so they may be labels


class Marks(NamedTuple):
    """Cells of one column that mark a gap in the same words."""

    name: str
    text: str
    rows: NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Columns:
    source: str
    names: tuple[str, ...]  # in the file's order, also those that were not read
    numeric: tuple[str, ...]
    values: Array  # (rows, numeric) NaN where there is no usable number; on disk maybe float32
    texts: dict[str, pl.Series]  # (rows,) each
    lines: Indices  # (rows,) where each stands in the file
    odd: pl.DataFrame  # see ODD
    unnamed: frozenset[str] = frozenset()  # columns that the header gives no name
    numbered: int = 0  # how many columns are called V1, V2, ... as the file names none
    line_word: str = "row"
    origin: Origin | None = None  # if it comes from Parquet
    folded: Sequence[Marks] = ()  # A streamed table's markers: in `odd` they would fill the memory.

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.numeric)}

    def place(self, row: int) -> str:
        return f"{self.source}, {self.line_word} {self.lines[row]}"

    def numbers(self, name: str, rows: slice = slice(None)) -> Array:
        return np.asarray(rows_of(self.values[:, self.position[name]], rows), np.float64)

    def text(self, name: str) -> pl.Series:
        """Return any column as text. A stray word among numbers is then a value like the rest."""
        if name in self.texts:
            return self.texts[name]
        own = self.odd.filter(pl.col("name") == name, pl.col("kind") != Cell.MARKER)
        return as_text(pl.Series(self.numbers(name))).scatter(own["row"], own["text"])

    def block(self, names: Sequence[str]) -> Array:
        """Return numeric columns, without a copy if they stand side by side."""
        at = [self.position[name] for name in names]
        if at and at == list(range(at[0], at[0] + len(at))):
            return self.values[:, at[0] : at[-1] + 1]
        return derived(lambda values: values[:, at], self.values)

    def sparse_block(self, names: Sequence[str]) -> SparseValues | None:
        """Return the columns if they are stored sparse. `block` then has no rows."""
        return None

    def rows(self, kept: Mask) -> Self:
        if kept.all():
            return self
        count = int(kept.sum())
        at, places = self.odd["row"].to_numpy(), np.cumsum(kept, dtype=np.intp)
        places -= 1
        odd = self.odd.with_columns(row=places[at]).filter(kept[at])
        folded = [
            Marks(name, text, places[rows[kept[rows]]].astype(rows.dtype))
            for name, text, rows in self.folded
        ]
        return replace(
            self,
            values=self.values[:count] if kept[:count].all() else kept_rows(self.values, kept),
            texts={name: column.filter(kept) for name, column in self.texts.items()},
            lines=kept_rows(self.lines, kept),
            odd=odd,
            folded=folded,
            origin=self.origin and self.origin.keeping(kept),
        )

    def blank_rows(self) -> Mask:
        blank = np.ones(len(self), dtype=bool)
        for rows in (self.odd["row"].to_numpy(), *(marks.rows for marks in self.folded)):
            blank[rows] = False
        for text in self.texts.values():
            blank &= text.is_null().to_numpy()
            if not blank.any():
                break
        if self.numeric and blank.any():
            blank &= derived(np.isnan, self.values[:, 0])
            rest = kept_rows(self.values, blank) if blank.any() else self.values[:0]
            blank[blank] = derived(lambda values: np.isnan(values).all(axis=1), rest)
        return blank

    def without_numbers(self) -> set[str]:
        """The numeric columns in which no cell is a usable number."""
        at = np.flatnonzero(np.isnan(self.values[:1]).all(axis=0))
        for (values,) in in_pieces(self.values):
            if not len(at := at[np.isnan(values[:, at]).all(axis=0)]):
                break
        return {self.numeric[own] for own in at}

    def empty_columns(self) -> set[str]:
        """The columns that hold nothing but gaps."""
        strays = self.odd.filter(pl.col("kind") != Cell.MARKER)["name"].unique()
        texts = {name for name, text in self.texts.items() if text.null_count() == len(text)}
        return (self.without_numbers() - set(strays)) | texts


def folded_markers(odd: pl.DataFrame, rows: int) -> tuple[pl.DataFrame, list[Marks]]:
    """Split some odd cells of a table of so many `rows` into the strays and the markers."""
    is_marker, kind = pl.col("kind") == Cell.MARKER, np.min_scalar_type(rows)
    groups = odd.filter(is_marker).group_by("name", "text", maintain_order=True).agg("row")
    marks = [
        Marks(name, text, own.to_numpy().astype(kind))
        for name, text, own in zip(*groups, strict=True)
    ]
    strays = odd.filter(~is_marker)
    return (strays if strays.height else odd.clear()), marks


def convert_batch(
    batch: Batch, names: Sequence[str], plan: Plan, lines_of: str, out: Array | None = None
) -> Columns:
    """Convert rows whose columns are `names`. The numbers go into `out`, if it is given."""
    cells = dict(zip(names, batch.cells.get_columns(), strict=True))
    height = batch.cells.height
    values = np.empty((height, len(plan.numeric)), order="F") if out is None else out
    written = [at for at, name in enumerate(plan.numeric) if cells[name].dtype == pl.String]
    typed = sorted(set(range(len(plan.numeric))) - set(written))
    odd = [_copy_numbers([cells[name] for name in plan.numeric], typed, values)]
    if written:
        text = stacked([cells[plan.numeric[at]] for at in written])
        stored = None
        if batch.stored is not None:
            position = {name: at for at, name in enumerate(names)}
            stored = batch.stored[:, [position[plan.numeric[at]] for at in written]].ravel("F")
            text = text.set(pl.Series(~np.isnan(stored)), None)
        numbers, kinds = parse_cells(text, plan.mark, plan.codes)
        if stored is not None:
            # A workbook stores 85% as 0.85, so beside such cells a typed '85 %' is not 85.
            fractions = np.fmax.reduce(stored.reshape(len(written), -1), axis=1, initial=np.nan) < 2
            percent = text.str.contains(r"%\s*$").fill_null(False).to_numpy()
            kinds[percent & fractions.repeat(height) & (numbers >= 2)] = Cell.WORD
        found = np.flatnonzero(kinds > Cell.NUMBER)
        numbers[found] = np.nan
        numbers = numbers if stored is None else np.fmax(numbers, stored)
        values[:, written] = numbers.reshape(len(written), height).T
        column, row = np.divmod(found, max(height, 1))
        shown = text.gather(found).str.strip_chars()
        odd.append(_odd(row, np.array(written)[column], shown, kinds[found]))
    if codes := numeric_codes(plan.codes, plan.mark):
        row, column = np.nonzero(np.isin(values, codes))
        odd.append(_odd(row, column, as_text(pl.Series(values[row, column])), Cell.MARKER))
        values[row, column] = np.nan
    texts = {}
    if plan.text:
        text = tidy(stacked([as_text(cells[name]) for name in plan.text]))
        texts = {name: text.slice(at * height, height) for at, name in enumerate(plan.text)}
    odd_cells = _placed(odd, plan.numeric, batch.lines, lines_of)
    return Columns("", tuple(names), plan.numeric, values, texts, batch.lines, odd_cells)


def _placed(
    odd: list[pl.DataFrame], names: Sequence[str], lines: Indices, lines_of: str
) -> pl.DataFrame:
    """Say where in the file each odd cell stands."""
    if not any(cells.height for cells in odd):
        return pl.DataFrame(schema=ODD)
    cells = pl.concat(odd).sort("row", "column")
    name = pl.Series(names, dtype=pl.String).gather(cells["column"])
    line = lines[cells["row"].to_numpy()]
    cells = cells.with_columns(name=name, line=line, lines_of=pl.lit(lines_of), heading=name)
    return cells.select(list(ODD)).cast(pl.Schema(ODD))


def _copy_numbers(columns: list[pl.Series], typed: list[int], values: Array) -> pl.DataFrame:
    """Copy the columns that arrived as numbers, and return their NaN and infinite cells."""
    rows, places = [], []
    for at in typed:
        column = columns[at]
        own = values[:, at]
        own[:] = (column.cast(pl.Float64) if column.dtype.is_decimal() else column).to_numpy()
        if np.count_nonzero(np.isfinite(own)) + column.null_count() < len(own):
            rows.append(np.flatnonzero(~np.isfinite(own) & column.is_not_null().to_numpy()))
            places.append(np.full(len(rows[-1]), at))
    row, column_at = (np.concatenate([np.empty(0, np.intp), *part]) for part in (rows, places))
    found = values[row, column_at]
    values[row, column_at] = np.nan
    kinds = np.where(np.isnan(found), Cell.MARKER, Cell.INFINITE)
    return _odd(row, column_at, pl.Series(found).cast(pl.String), kinds)


def _odd(row: Indices, column: Indices, text: pl.Series, kind: object) -> pl.DataFrame:
    kinds = np.broadcast_to(np.asarray(kind, np.uint8), len(row)).copy()
    return pl.DataFrame({"row": row, "column": column, "text": text, "kind": kinds})

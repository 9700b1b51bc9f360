"""What every file format gives: cells in rows and columns, not yet understood."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Indices
from eigenflow.findings import Finding

HEAD_ROWS = 1_000
HEAD_CELLS = 100_000
TAIL_ROWS = 30
BATCH_CELLS = 2_000_000


class Record(NamedTuple):
    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]  # stripped


@dataclass(frozen=True)
class Layout:
    """Where the table is in its grid."""

    names: tuple[str, ...]  # of each column; '' for one with no name
    first: int  # the first and the last line of data
    last: int
    header: int | None = None  # the line of names
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a table."""

    cells: pl.DataFrame  # the layout's columns, by position: numeric, or text as it was written
    lines: Indices  # (rows,)
    stored: Array | None = None  # (rows, columns) the cells that a workbook stores as numbers


@dataclass(eq=False, kw_only=True)
class Grid(ABC):
    source: str  # the file's name, and its sheet
    line_word: str = "row"
    points_are_decimal: bool = False  # whether the format itself settles 1.010
    labels: dict[str, dict[str, str]] = field(default_factory=dict)  # column -> code -> label
    categories: frozenset[str] = frozenset()  # columns that the file declares to be so
    singles: frozenset[str] = frozenset()  # columns of a type that float32 holds exactly
    numbered: bool = False  # whether the format itself has no names for columns
    choices: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    streams: bool = False  # whether the format can be read without holding the whole file

    def place(self, line: int) -> str:
        return f"{self.source}, {self.line_word} {line}"

    @abstractmethod
    def sample(self, layout: Layout) -> Batch:
        """Return the first rows of data, however large the file."""

    @abstractmethod
    def batches(self, layout: Layout, plain: Collection[int], mark: str | None) -> Iterator[Batch]:
        """Yield all rows. The columns at `plain` are expected to hold nothing but numbers."""


@dataclass(eq=False, kw_only=True)
class LooseGrid(Grid):
    """A text file or a sheet, in which the table has yet to be found."""

    head: list[Record]
    tail: list[Record]
    lines: int


def head_rows(width: int) -> int:
    return int(np.clip(HEAD_CELLS // max(width, 1), 8, HEAD_ROWS))


def stacked(columns: Sequence[pl.Series]) -> pl.Series:
    """Put columns end to end, so that one call to polars serves any number of them."""
    return pl.concat(columns, rechunk=True) if columns else pl.Series(dtype=pl.String)


def unstacked(cells: pl.Series, width: int) -> pl.DataFrame:
    height = len(cells) // max(width, 1)
    return pl.DataFrame({str(at): cells.slice(at * height, height) for at in range(width)})

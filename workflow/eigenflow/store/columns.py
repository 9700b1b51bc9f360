"""A stored column of ids or annotations, which is read a window at a time."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from eigenflow.arrays import Indices
from eigenflow.tables.paging import windows

WINDOW_ROWS = 65_536  # Also the row group of each stored Parquet file, which is decoded whole.


def columns_in(path: Path, positions: Indices | None = None) -> dict[str, "Column"]:
    """The columns of a Parquet file, or only their rows at the ascending `positions`."""
    scan = pl.scan_parquet(path, glob=False)
    # By position, as polars takes some names for patterns.
    return {
        name: Column(name, dtype, scan.select(pl.nth(at)), positions)
        for at, (name, dtype) in enumerate(scan.collect_schema().items())
    }


class Column:
    def __init__(
        self, name: str, dtype: pl.DataType, scan: pl.LazyFrame, positions: Indices | None
    ) -> None:
        self.name, self.dtype, self._scan, self._positions = name, dtype, scan, positions
        self._last: tuple[int, pl.Series] | None = None

    @cached_property
    def _stored_rows(self) -> int:
        return int(self._scan.select(pl.len()).collect().item())

    def __len__(self) -> int:
        return self._stored_rows if self._positions is None else len(self._positions)

    def item(self, row: int) -> str:
        return str(self.gather(np.array([row])).item())

    def gather(self, rows: slice | Indices) -> pl.Series:
        if self._positions is not None:
            rows = self._positions[rows]
        elif isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        found, order = [pl.Series(self.name, dtype=self.dtype)], [np.empty(0, np.intp)]
        for places, window in windows(rows, WINDOW_ROWS):
            part = self._window(window.start).gather(rows[places] - window.start)
            if len(part) < WINDOW_ROWS // 100:  # A few texts would keep their whole window alive.
                part = pl.Series(self.name, part.to_list(), self.dtype)
            found.append(part)
            order.append(places)
        return pl.concat(found).gather(np.argsort(np.concatenate(order), kind="stable"))

    def pieces(self) -> Iterator[pl.Series]:
        starts = range(0, max(len(self), 1), WINDOW_ROWS)
        return (self.gather(slice(start, start + WINDOW_ROWS)) for start in starts)

    def distinct(self, most: int | None = None) -> pl.Series:
        """The values that occur, in order. It stops looking once it has `most` of them."""
        found = pl.Series(self.name, dtype=self.dtype)
        for piece in self.pieces():
            found = pl.concat([found, piece.drop_nulls()]).unique()
            if most is not None and len(found) >= most:
                break
        return found.sort()

    def _window(self, start: int) -> pl.Series:
        if self._last is None or self._last[0] != start:
            self._last = start, self._scan.slice(start, WINDOW_ROWS).collect().to_series()
        return self._last[1]

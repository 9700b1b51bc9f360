"""Formats that state their columns' names and types: Parquet, Feather, .npy, SPSS, Stata, SAS."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.readers.cells import as_text
from eigenflow.readers.grid import BATCH_CELLS, Batch, Grid, Layout, head_rows
from eigenflow.readers.limits import Memory

SCANNED_CELLS = 2**24  # A slice decodes whole row groups, so it had better be as long as one.
STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_WITHIN_FLOAT32 = (pl.Float32, pl.Int8, pl.UInt8, pl.Int16, pl.UInt16)
_NO_ANSWER = re.compile(
    r"(?i)(do ?n.t|do not) know|refus|no (answer|response)|not (applicable|answered|asked)|missing"
    r"|prefer not|wei(ß|ss) nicht|keine angabe|nicht beantwortet|ne sait pas|no sabe"
)


@dataclass(eq=False, kw_only=True)
class TypedGrid(Grid):
    cells: pl.DataFrame  # numeric and String columns

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self.cells.columns), 1, self.cells.height)

    def sample(self, layout: Layout) -> Batch:
        return self._batch(0, head_rows(self.cells.width))

    def batches(self, layout: Layout, plain: Collection[int], mark: str | None) -> Iterator[Batch]:
        step = max(BATCH_CELLS // self.cells.width, 1_000)
        return (self._batch(start, step) for start in range(0, self.cells.height, step))

    def _batch(self, start: int, count: int) -> Batch:
        cells = self.cells.slice(start, count)
        return Batch(cells, np.arange(cells.height) + start + 1)


@dataclass(eq=False, kw_only=True)
class _ScannedGrid(TypedGrid):
    """A file that does not fit in memory. `cells` holds only its first rows."""

    scan: pl.LazyFrame
    rows: int

    @property
    def layout(self) -> Layout:
        return replace(super().layout, last=self.rows)

    def batches(self, layout: Layout, plain: Collection[int], mark: str | None) -> Iterator[Batch]:
        step = scanned_rows(self.cells.width)
        for start in range(0, self.rows, step):
            part = typed_grid(self.scan.slice(start, step).collect(), Path(self.source))
            for batch in part.batches(layout, plain, mark):
                yield replace(batch, lines=batch.lines + start)


def scanned_rows(width: int) -> int:
    """The rows that are read at once: a power of two, as row groups mostly are."""
    return 1 << (max(SCANNED_CELLS // width, 1).bit_length() - 1)


def open_parquet(path: Path, data: DataSettings, memory: Memory) -> TypedGrid:
    return _collected(pl.scan_parquet(path, glob=False), path, memory)


def open_feather(path: Path, data: DataSettings, memory: Memory) -> TypedGrid:
    return _collected(pl.scan_ipc(path, glob=False), path, memory)


def open_array(path: Path, data: DataSettings, memory: Memory) -> TypedGrid:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf":
        raise InputError(
            f"The array has shape {array.shape} and type {array.dtype}.",
            place=path.name,
            remedy="Save rows and columns of real numbers.",
        )
    table = array[:, None] if array.ndim == 1 else array
    memory.check_shape(table.shape[0], table.shape[1], path.name)
    names = [f"V{at + 1}" for at in range(table.shape[1])]
    cells = pl.DataFrame(np.asarray(table, np.float64), names, orient="row")
    return replace(typed_grid(cells, path), numbered=True)


def open_statistics(path: Path, data: DataSettings, memory: Memory) -> TypedGrid:
    """Read a file of SPSS, Stata or SAS. The codes that it declares missing become gaps."""
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            "Reading SPSS, Stata and SAS files needs the package pyreadstat.",
            place=path.name,
            remedy="Install it with: pip install 'eigenflow[spss]'",
        ) from error
    read = getattr(pyreadstat, STATISTICS_READERS[path.suffix.lower()])
    options = {"output_format": "polars"}
    if data.encoding != "auto" and read is not pyreadstat.read_por:
        options["encoding"] = data.encoding
    try:
        _, about = read(path, metadataonly=True, **options)
        memory.check_shape(about.number_rows or 0, about.number_columns, path.name)
        frame, about = read(path, **options)
        declared = _declared_gaps(frame, path, options) if read is pyreadstat.read_sav else []
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(error) from error
    grid = typed_grid(frame, path)
    grid.labels = {
        name: {str(code).removesuffix(".0"): label for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    grid.categories = _labelled_groups(grid, about.variable_measure)
    grid.findings += declared + _non_answers(grid)
    return grid


def _declared_gaps(frame: pl.DataFrame, path: Path, options: dict[str, Any]) -> list[Finding]:
    from pyreadstat import read_sav

    names = list(read_sav(path, metadataonly=True, user_missing=True, **options)[1].missing_ranges)
    coded: Any = names and read_sav(path, usecols=names, user_missing=True, **options)[0]
    counts = {name: frame[name].null_count() - coded[name].null_count() for name in names}
    if not (count := sum(counts.values())):
        return []
    message = (
        f"Codes that the file declares missing left {counted(count, 'gap')} in "
        f"{named((name for name in names if counts[name]), 5)}."
    )
    return [Finding("declared_missing", "note", message)]


def _non_answers(grid: TypedGrid) -> list[Finding]:
    """Point out codes such as 8 for "don't know", which would count as the highest rating."""
    found = [
        (name, code)
        for name, labels in grid.labels.items()
        for code, label in labels.items()
        if name not in grid.categories
        and _NO_ANSWER.match(label)
        and (as_text(grid.cells[name]) == code).any()
    ]
    if not found:
        return []
    names, codes = map(dict.fromkeys, zip(*found, strict=True))
    message = (
        f"In {named(names, 5)}, codes that are labelled as no answer are read as amounts; to read "
        f"gaps there, declare them missing or use data.missing_codes: [{', '.join(codes)}]."
    )
    return [Finding("looks_like_missing_code", "warning", message)]


def _labelled_groups(grid: TypedGrid, measures: dict[str, Any]) -> frozenset[str]:
    """Tell labelled groups from rating items, which come in sets or are declared ordered."""
    # An item may be reversed, or have one more label than the others. Some scales word each
    # item's answers anew, and then only the names and the codes are alike.
    words = Counter(word for labels in grid.labels.values() for word in set(labels.values()))
    series = {name: (re.sub("[0-9]+", "", name), *sorted(own)) for name, own in grid.labels.items()}
    in_series = Counter(series.values())
    return frozenset(
        name
        for name, labels in grid.labels.items()
        if 2 * sum(words[word] >= 3 for word in labels.values()) <= len(labels)
        and (len(labels) == 2 or in_series[series[name]] < 3)
        and (len(labels) == 2 or measures.get(name) not in ("ordinal", "scale"))
        and set(as_text(grid.cells[name].unique()).drop_nulls()) <= labels.keys()
    )


def _collected(frame: pl.LazyFrame, path: Path, memory: Memory) -> TypedGrid:
    rows = frame.select(pl.len()).collect().item()
    width = len(frame.collect_schema())
    if not memory.streams_shape(rows, width):
        memory.check_shape(rows, width, path.name)
        return replace(typed_grid(frame.collect(), path), streams=True)
    memory.check_width(width, path.name)
    head = replace(typed_grid(frame.head(head_rows(width)).collect(), path), streams=True)
    return _ScannedGrid(**vars(head), scan=frame, rows=rows)


def typed_grid(frame: pl.DataFrame, path: Path) -> TypedGrid:
    columns, categories, unreadable = [], set(), []
    for column in frame:
        kind = column.dtype
        if kind.is_numeric() or kind == pl.String:
            columns.append(column)
        elif kind == pl.Null:
            columns.append(column.cast(pl.Float64))
        elif kind.is_nested() or kind in (pl.Binary, pl.Object):
            unreadable.append(column.name)
        else:
            categories.add(column.name)
            columns.append(column.dt.to_string() if kind.is_temporal() else column.cast(pl.String))
    grid = TypedGrid(
        source=path.name,
        points_are_decimal=True,
        categories=frozenset(categories),
        singles=frozenset(column.name for column in columns if column.dtype in _WITHIN_FLOAT32),
        cells=pl.DataFrame(columns),
    )
    if unreadable:
        message = f"Columns of lists, records or bytes were not read: {named(unreadable)}."
        grid.findings.append(Finding("unreadable_columns", "note", message))
    return grid

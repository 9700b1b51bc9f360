"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, named, quoted
from eigenflow.readers.grid import (
    TAIL_ROWS,
    Batch,
    Layout,
    LooseGrid,
    Record,
    head_rows,
    stacked,
)
from eigenflow.readers.limits import MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES, Memory
from eigenflow.readers.names import unknown_name


def open_sheet(path: Path, data: DataSettings, memory: Memory) -> "SheetGrid":
    if zipfile.is_zipfile(path):
        _check_size(path)
    try:
        book = fastexcel.read_excel(path)
        name = _chosen_sheet(book, data.sheet)
        sheet = _load(book, name, "string")
        memory.check_shape(sheet.height, sheet.width, path.name)
        cells = sheet.to_polars()
        stored = _stored_numbers(book, name, cells)
    except fastexcel.FastExcelError as error:
        raise OSError(error) from error
    grid = SheetGrid(
        source=f"{path.name}, sheet {quoted(name)}",
        choices={"data.sheet": name},
        head=_records(cells, 0, head_rows(cells.width)),
        tail=_records(cells, max(cells.height - TAIL_ROWS, 0), TAIL_ROWS),
        lines=cells.height,
        cells=cells,
        stored=stored,
    )
    if data.sheet == "auto" and (others := [other for other in book.sheet_names if other != name]):
        message = (
            f"Sheet {quoted(name)} of {quoted(path.name)} was read, and not {named(others)}; "
            "data.sheet picks another."
        )
        grid.findings.append(Finding("sheet", "note", message))
    return grid


@dataclass(eq=False, kw_only=True)
class SheetGrid(LooseGrid):
    cells: pl.DataFrame  # every cell as text, from row 1
    stored: Array  # (rows, columns) the cells that are stored as numbers, NaN for the rest

    def sample(self, layout: Layout) -> Batch:
        last = layout.first + head_rows(self.cells.width)
        return self._batch(layout.first, min(last, layout.last))

    def batches(self, layout: Layout, plain: Collection[int], mark: str | None) -> Iterator[Batch]:
        yield self._batch(layout.first, layout.last)

    def _batch(self, first: int, last: int) -> Batch:
        rows = slice(first - 1, last)
        return Batch(self.cells[rows], np.arange(first, last + 1), self.stored[rows])


def _load(
    book: fastexcel.ExcelReader, name: str, kind: Literal["string", "float", "boolean"]
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _chosen_sheet(book: fastexcel.ExcelReader, wanted: str) -> str:
    names = book.sheet_names
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if wanted != "auto":
        raise unknown_name(wanted, names, "data.sheet", "sheet")
    if len(names) == 1:
        return names[0]
    sheets = (_load(book, name, "string") for name in names)
    sizes = [sheet.height * sheet.width * (sheet.visible == "visible") for sheet in sheets]
    # A cover page or a list of notes is far smaller than the data beside it.
    return next(name for name, size in zip(names, sizes, strict=True) if 5 * size >= max(sizes))


def _stored_numbers(book: fastexcel.ExcelReader, name: str, cells: pl.DataFrame) -> Array:
    """Read the numbers again as numbers, because as text they are rounded to nine decimals."""
    text = stacked(cells.get_columns())
    numbers = _load(book, name, "float").to_polars().to_numpy().ravel(order="F").astype(float)
    # Truth values and text are converted too, and text such as 1.010 needs the file's evidence.
    is_number = text.str.contains("^-?[0-9.]+$").fill_null(False)
    if text.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").any():
        is_number &= stacked(_load(book, name, "boolean").to_polars().get_columns()).is_not_null()
    return np.where(is_number.to_numpy(), numbers, np.nan).reshape(cells.shape, order="F")


def _records(cells: pl.DataFrame, start: int, count: int) -> list[Record]:
    rows = enumerate(cells.slice(start, count).rows(), start + 1)
    return [Record(line, [(cell or "").strip() for cell in row]) for line, row in rows]


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MOST_WORKBOOK_BYTES:
            raise InputError(
                f"The workbook unpacks to {size / 1e6:,.0f} MB, and the limit is "
                f"{MOST_WORKBOOK_BYTES / 1e6:,.0f} MB.",
                place=path.name,
                remedy="Save the sheet as CSV.",
            )
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(archive, name, path.name)


def _check_extent(archive: zipfile.ZipFile, member: str, source: str) -> None:
    """A sheet is held as a full rectangle, so one cell in its far corner would fill the memory."""
    with archive.open(member) as file:
        declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
    if declared and _area(declared) <= MOST_SHEET_CELLS:
        return
    # The declared extent includes cells that are merely formatted.
    filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(member))
    if filled and _area(filled) > MOST_SHEET_CELLS:
        raise InputError(
            f"A sheet spans {_area(filled):,} cells, and the limit is {MOST_SHEET_CELLS:,}.",
            place=source,
            remedy="Delete stray cells far below or to the right of the table.",
        )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    columns = {letters for letters, _ in cells}
    width = max(reduce(lambda at, letter: 26 * at + letter - 64, own, 0) for own in columns)
    return width * max(int(row) for _, row in cells)

"""tables.xlsx: a sheet for each summary table, in which text is always a string cell."""

import io
import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import polars as pl
import xlsxwriter

# Writing takes some microseconds a cell. The loadings of 25,000 genes are worth that, once.
MOST_CELLS = 30_000
MOST_LOADINGS = 300_000
WIDEST_COLUMN = 60
NO_DATE = datetime(1980, 1, 1)  # The format needs one, and the present would change the bytes.


def workbook(tables: Mapping[str, pl.DataFrame], table_format: str) -> bytes:
    """`tables` are by their published names. A first sheet says where each of them is."""
    sheets = {name: _sheet_name(name) for name, frame in tables.items() if _fits(name, frame)}
    contents = pl.DataFrame(
        {
            "table": list(tables),
            "sheet": [
                sheets.get(name, f"too large for this workbook: see {name}.{table_format}")
                for name in tables
            ],
            "rows": [frame.height for frame in tables.values()],
        }
    )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": NO_DATE})
        heading = book.add_format({"bold": True, "bottom": 1})
        _write_sheet(book.add_worksheet("contents"), contents, heading)
        for name, sheet in sheets.items():
            _write_sheet(book.add_worksheet(sheet), tables[name], heading)
    return file.getvalue()


def _fits(name: str, frame: pl.DataFrame) -> bool:
    return frame.height * frame.width <= (MOST_LOADINGS if name == "pca/loadings" else MOST_CELLS)


def _sheet_name(table: str) -> str:
    return table.replace("/", " ")[:31]  # Excel's rules


def _write_sheet(sheet: Any, frame: pl.DataFrame, heading: Any) -> None:
    sheet.freeze_panes(1, 1)
    sheet.set_row(0, None, heading)
    for at, column in enumerate(frame):
        cells = [column.name, *column.to_list()]
        longest = max(len(cell) for cell in cells if isinstance(cell, str))
        sheet.set_column(at, at, min(max(longest + 2, 12), WIDEST_COLUMN))
        for row, cell in enumerate(cells):
            if isinstance(cell, str):
                _write_text(sheet, row, at, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, at, cell)
            elif cell is not None and math.isfinite(cell):
                sheet.write_number(row, at, cell)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)

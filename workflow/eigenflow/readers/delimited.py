"""Delimited text. polars splits what is regular, and the csv module what is not."""

import csv
import io
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, quoted
from eigenflow.readers.dialect import Dialect, find_dialect
from eigenflow.readers.grid import (
    HEAD_CELLS,
    HEAD_ROWS,
    TAIL_ROWS,
    Batch,
    Layout,
    LooseGrid,
    Record,
    stacked,
    unstacked,
)
from eigenflow.readers.limits import Memory
from eigenflow.readers.text_bytes import (
    BATCH_BYTES,
    Text,
    after_lines,
    before_lines,
    count_of,
    read_text,
    record_end,
)

BATCH_LEAST_ROWS = 500  # polars pays for each column of each batch.


def open_text(path: Path, data: DataSettings, memory: Memory) -> "TextGrid":
    text, encoding = read_text(path, data.encoding, memory)
    lines = count_of(text, b"\n") + (text[-1:] != b"\n")
    end = min(after_lines(text, HEAD_ROWS), max(after_lines(text, 8), 8 * HEAD_CELLS))
    start = text[: record_end(text, 0, end - 1, b'"', most=2 * end)].decode()
    dialect = find_dialect(start, data.delimiter)
    head = list(_records(start, 1, dialect, path.name, whole=False))
    tail = head[-TAIL_ROWS:] if end == len(text) else _tail(text, lines, dialect, path.name)
    grid = TextGrid(
        source=path.name,
        line_word="line",
        streams=True,
        points_are_decimal=dialect.delimiter in ", ",
        choices={"data.encoding": encoding, "data.delimiter": dialect.delimiter},
        head=head,
        tail=tail,
        text=text,
        lines=lines,
        dialect=dialect,
        ragged=data.kind != "observations",
    )
    if data.encoding == "auto" and encoding == "cp1252":
        message = (
            f"{quoted(path.name)} was read as Western Windows text (cp1252); "
            "if its names look wrong, set data.encoding."
        )
        grid.findings.append(Finding("encoding", "note", message))
    return grid


@dataclass(eq=False, kw_only=True)
class TextGrid(LooseGrid):
    text: Text
    dialect: Dialect
    ragged: bool  # whether rows may be short, as in one triangle of a matrix

    def sample(self, layout: Layout) -> Batch:
        rows = [row for row in self.head if layout.first <= row.line <= layout.last]
        return self._batch_of(rows, layout)

    def batches(self, layout: Layout, plain: Collection[int], mark: str | None) -> Iterator[Batch]:
        # polars splits the next batch while this one is converted.
        with ThreadPoolExecutor(1) as pool:
            started = (
                pool.submit(self._batch, rows, lines, layout, plain, mark)
                for rows, lines in self._cut(layout)
            )
            for batch, _ in pairwise(chain(started, [None])):
                assert batch is not None
                yield batch.result()

    def _cut(self, layout: Layout) -> Iterator[tuple[bytes, range]]:
        text, quote = self.text, self.dialect.quote.encode()
        start, line = after_lines(text, layout.first - 1), layout.first
        stop = before_lines(text, self.lines - layout.last)
        size = max(BATCH_BYTES, after_lines(text, BATCH_LEAST_ROWS))
        while start < stop:
            end = min(record_end(text, start, start + size, quote, most=stop), stop)
            rows = text[start:end]
            count = count_of(rows, b"\n") + (not rows.endswith(b"\n"))
            yield rows, range(line, line + count)
            start, line = end, line + count

    def _batch(
        self, rows: bytes, lines: range, layout: Layout, plain: Collection[int], mark: str | None
    ) -> Batch:
        if self.dialect.quote.encode() in rows and b"\r" in rows:
            rows = rows.replace(b"\r\n", b"\n")  # as in a streamed copy, also within quotes
        cells = self._split(rows, len(lines), len(layout.names), plain, mark)
        if cells is not None:
            return Batch(cells, np.arange(lines.start, lines.stop))
        records = _records(rows.decode(), lines.start, self.dialect, self.source)
        return self._batch_of(list(records), layout)

    def _split(
        self, rows: bytes, count: int, width: int, plain: Collection[int], mark: str | None
    ) -> pl.DataFrame | None:
        """Split `count` lines at full speed, or return None if they are not all regular."""
        delimiter, quote = self.dialect.delimiter.encode(), self.dialect.quote.encode()
        if (
            (quote in rows and delimiter + b" " + quote in rows)
            or (self.dialect.escape and self.dialect.escape.encode() in rows)
            or (delimiter == b" " and (b"  " in rows or b"\n " in rows or rows[:1] == b" "))
        ):
            return None
        # Until the decimal mark is settled, only whole numbers are safe from a wrong reading.
        number = pl.Float64 if mark else pl.Int64
        for typed in (plain, ()) if plain else ((),):
            try:
                cells = pl.read_csv(
                    rows,
                    has_header=False,
                    schema={str(at): number if at in typed else pl.String for at in range(width)},
                    separator=self.dialect.delimiter,
                    quote_char=self.dialect.quote,
                    decimal_comma=mark == ",",
                )
            except pl.exceptions.PolarsError:
                continue
            # polars pads a short row with gaps, and takes a point for a decimal comma.
            padded = cells[:, -1].has_nulls() and _outside_text(rows, cells, delimiter) != (
                count * (width - 1)
            )
            if padded or cells.height != count:
                return None
            if not (typed and mark == "," and b"." in rows and _outside_text(rows, cells, b".")):
                return cells
        return None

    def _batch_of(self, records: list[Record], layout: Layout) -> Batch:
        width = len(layout.names)
        least = max((at + 1 for at, name in enumerate(layout.names) if name), default=width)
        rows = [row for row in records if any(row.cells) and not _is_comment(row.cells, width)]
        for line, cells in rows:
            if any(cells[width:]) or (len(cells) < least and not self.ragged):
                raise InputError(
                    f"A row has {counted(len(cells), 'field')}, but the table has "
                    f"{counted(least, 'column')}.",
                    place=self.place(line),
                    remedy="Give each row a field for each column, and quote text that holds "
                    f"the delimiter. If that is not {self.dialect.delimiter!r}, set "
                    "data.delimiter; if the names are on another line, set data.header_row.",
                )
        padding = [""] * width
        flat = pl.Series(
            list(chain.from_iterable((cells + padding)[:width] for _, cells in rows)),
            dtype=pl.String,
        )
        by_column = np.arange(len(flat)).reshape(-1, width).T.ravel()
        lines = np.array([row.line for row in rows], dtype=np.intp)
        return Batch(unstacked(flat.gather(by_column), width), lines)


def _records(
    text: str, line: int, dialect: Dialect, source: str, *, whole: bool = True
) -> Iterator[Record]:
    """Split text that starts at `line`. Unless it is `whole`, it may end inside a quote."""
    # A blank line after the text is a record of its own unless a quote is still open.
    reader = csv.reader(
        chain(io.StringIO(text.replace("\r\n", "\n"), newline=""), ["\n"]),
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
    )
    record, at = None, line
    try:
        for cells in reader:
            if record:
                yield record
            if dialect.delimiter == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            spans_lines = whole and line + reader.line_num > at + 1
            if spans_lines and any(
                _holds_rows(own, dialect.delimiter, len(cells)) for own in cells
            ):
                raise InputError(
                    "A quotation mark opens a field that runs over whole rows of the table.",
                    place=f"{source}, line {at}",
                    remedy="If it is a ditto mark or stands for inches, write that out.",
                )
            record, at = Record(at, [cell.strip() for cell in cells]), line + reader.line_num
    except csv.Error:
        record = Record(at, ["a field past the csv module's limit"])
    if whole and record and record.cells:
        raise InputError(
            "A field does not end: a quotation mark opens and is never closed.",
            place=f"{source}, line {record.line}",
            remedy="Close or remove the quotation mark.",
        )


def _tail(text: Text, lines: int, dialect: Dialect, source: str) -> list[Record]:
    tail = text[before_lines(text, TAIL_ROWS) :].decode().removesuffix("\n").split("\n")
    while "".join(tail).count(dialect.quote) % 2:  # It must not start inside a field.
        tail.pop(0)
    return list(_records("\n".join(tail), lines - len(tail) + 1, dialect, source, whole=False))


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a field of several lines is rather the rows between two stray quotation marks."""
    if not 0 < cell.count("\n") * (width - 1) == cell.count(delimiter):
        return False
    fields = cell.replace("\n", delimiter).split(delimiter)
    return 2 * sum(own.strip()[-1:].isdigit() for own in fields) >= sum(map(bool, fields))


def _is_comment(cells: list[str], width: int) -> bool:
    return len(cells) < width and cells[0].startswith("# ")


def _outside_text(rows: bytes, cells: pl.DataFrame, byte: bytes) -> int:
    """Count a character in `rows`, apart from where it stands within a cell of text."""
    text = stacked([column for column in cells if column.dtype == pl.String])
    return count_of(rows, byte) - int(text.str.count_matches(byte.decode(), literal=True).sum())

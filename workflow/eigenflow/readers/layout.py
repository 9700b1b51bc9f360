"""Where the table is in a text file or a sheet: its names, its first row and its last."""

import re
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Mask
from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding
from eigenflow.readers.cells import Cell, meant_as_numbers, parse_cells, tidy
from eigenflow.readers.grid import Layout, LooseGrid, Record
from eigenflow.readers.names import in_one_series, is_id_name, is_limit_label

COLUMNS_SEEN = 300  # enough to tell names from data
_REMARK = re.compile(
    r"(?i)^#(?![0-9]|n/a|nv$|$|\S+[!?]$)"  # not a numbered row or a spreadsheet's error
    r"|^(```|sep=|![A-Za-z]+_|\*+ ?\w|(notes?|source|quelle)[:.] )|[:=]$"
)
_UNIT = re.compile(r"(?i)[(\[].*[)\]]|.*[/%°].*|units?|einheit(en)?|unités?")


def find_layout(grid: LooseGrid, data: DataSettings) -> Layout:
    records = [record for record in grid.head if any(record.cells)]
    if not records:
        return Layout((), 1, 0)
    if any("\0\0" in cell or cell.count("\0") > 1 for cell in records[0].cells):
        raise InputError(
            "The file is not a table of text.",
            place=grid.source,
            remedy="Check that its extension is right. For UTF-16, set data.encoding: utf-16-le.",
        )
    if isinstance(data.header_row, int):
        records = [record for record in records if record.line >= data.header_row]
        if data.header_row and (not records or records[0].line != data.header_row):
            raise InputError(
                "There are no names where data.header_row says.",
                place=grid.place(data.header_row),
                remedy="Give the number of the line or row that holds them, counting from 1.",
            )
    rows = _Rows(records, data.missing_codes)
    header = rows.header() if data.header_row == "auto" else 0 if data.header_row else None
    start = rows.first_data() if header is None else header + 1
    while header is not None and start < len(records) and rows.describes_columns(start, data):
        start += 1
    body = records[start:]
    if not body:
        return Layout((), 1, 0)
    names = _names(None if header is None else records[header].cells, body, data)
    tail = [record for record in grid.tail if record.line > body[0].line]
    notes = _notes(tail, rows, data)
    last = notes[0].line - 1 if notes else _end(grid, tail)
    above = records[: start if header is None else header]
    below = [] if header is None else records[header + 1 : start]
    findings = [
        _skipped(grid, code, skipped, what)
        for code, skipped, what in [
            ("lines_above", above, "a title or remarks above the table"),
            ("extra_header", below, "units or descriptions below the names"),
            ("lines_below", notes, "notes below the table"),
        ]
        if skipped
    ]
    if header is None and data.header_row == "auto":
        message = (
            f"{grid.source} seems to have no row of names, so its columns are V1, V2 and "
            f"so on; if {grid.line_word} {body[0].line} holds them, set data.header_row: "
            f"{body[0].line}."
        )
        findings.append(Finding("no_header", "warning", message))
    elif data.header_row == "auto" and header is not None and rows.could_be_data(header):
        message = (
            f"The numbers in {grid.place(records[header].line)} were taken for the columns' "
            "names; if they are data, set data.header_row: null."
        )
        steps = np.sign(np.diff(rows.values[header, rows.numeric]))
        in_order = abs(steps.sum()) == len(steps)
        findings.append(Finding("numbers_as_names", "note" if in_order else "warning", message))
    line = None if header is None else records[header].line
    return Layout(names, body[0].line, last, line, tuple(findings))


@dataclass
class _Rows:
    """Rows that are not blank, with what each of their first cells holds."""

    records: list[Record]
    codes: tuple[str, ...]

    def __post_init__(self) -> None:
        width = min(max(len(record.cells) for record in self.records), COLUMNS_SEEN)
        self.cells = [(record.cells + [""] * width)[:width] for record in self.records]
        flat = pl.Series([cell for row in self.cells for cell in row], dtype=pl.String)
        values, flat_kinds = parse_cells(flat, ".", self.codes)
        self.values, kinds = values.reshape(-1, width), flat_kinds.reshape(-1, width)
        self.filled: Mask = kinds != Cell.EMPTY
        self.words: Mask = kinds == Cell.WORD
        self.numbers = meant_as_numbers(kinds)
        self.remark = np.array([bool(_REMARK.search(_first(row))) for row in self.records])

    @cached_property
    def usual(self) -> int:
        """The usual number of filled cells. Each cell has a vote, so short lines have few."""
        counts = self.filled.sum(axis=1)
        counts = counts[~self.remark] if not self.remark.all() else counts
        return (
            int(np.quantile(np.repeat(counts, counts), 0.5, method="lower")) if any(counts) else 0
        )

    @cached_property
    def wide(self) -> Mask:
        return np.asarray(2 * self.filled.sum(axis=1) > self.usual)

    @cached_property
    def numeric(self) -> Mask:
        """The columns that hold numbers."""
        rows = self.wide & self.numbers.any(axis=1)
        numbers = self.numbers[rows].sum(axis=0)
        # A number or two in a column of words does not make all other rows headers.
        enough = numbers >= self.words[self.wide].sum(axis=0) - 3
        return np.asarray((numbers > 0) & (numbers >= self.words[rows].sum(axis=0)) & enough)

    @cached_property
    def wordy(self) -> Mask:
        """The rows that have words where the others have numbers."""
        words, numbers = (
            (cells & self.numeric).sum(axis=1) for cells in (self.words, self.numbers)
        )
        return np.asarray(words > numbers)

    def header(self) -> int | None:
        full = (self.filled.sum(axis=1) >= self.usual) & ~self.remark
        is_data = full & ~self.wordy & (self.numbers & self.numeric).any(axis=1)
        if not is_data.any():
            named = (self.filled[:, 1:].sum(axis=1) >= self.usual - 1) & ~self.remark
            return int(np.argmax(named | full))
        stop = int(np.argmax(is_data))
        used = np.asarray(self.filled[stop:].any(axis=0))
        rows = np.flatnonzero((self.wide & self.wordy)[:stop]).tolist()
        # Names may stand in a comment, but only in the last line before the data.
        rows = [row for row in rows if row == rows[-1] or self.cells[row][0][:2] != "# "]
        if rows:
            return int(max(rows, key=lambda row: self._merit(row, used)))
        candidates = np.flatnonzero((self.wide & ~self.remark)[: stop + 1]).tolist()
        # Too few names right above the data are ragged rows, and no title.
        too_few = stop > 0 and self.words[stop - 1].sum() > 1 and not self.remark[stop - 1]
        return next(filter(self._numbers_are_names, candidates), stop - 1 if too_few else None)

    def first_data(self) -> int:
        return int(
            np.argmax(~self.remark & (self.wide | (self.numbers & self.numeric).any(axis=1)))
        )

    def could_be_data(self, row: int) -> bool:
        return bool(self.numeric.any() and self.numbers[row, self.numeric].all())

    def describes_columns(self, row: int, data: DataSettings) -> bool:
        """Whether a row below the names holds units or questions, and no data."""
        words = self.words[row] & self.numeric
        if self.remark[row] and not self.numbers[row].any() and not self.wide[row]:
            return True
        if set(self.cells[row]) <= {"", "-", "--", "---", "–"}:  # No unit, or a rule.
            return True
        labels = self.cells[row][0], self.cells[min(row + 1, len(self.cells) - 1)][0]
        if data.variables_in == "columns" and is_limit_label(*labels):
            return True
        if not words.any() or (self.numbers[row] & self.numeric).any():
            return False
        if in_one_series(*labels):
            return False
        cells = np.array(self.cells[row], dtype=object)
        labelled = (self.words[row] & ~self.numeric).any()
        if not labelled or any(map(_UNIT.fullmatch, cells[self.words[row]])):
            return True
        # With variables in rows, a labelled row of words is a variable: each sample's group.
        # One word throughout, such as 'failed', is an observation.
        return data.variables_in == "columns" and len(set(cells[words])) > 1

    def _merit(self, row: int, used: Mask) -> tuple[int, bool, bool, bool]:
        """Names are complete and distinct, unlike units or groups. Of equals, the first wins."""
        cells, corner = self.cells[row], int(np.argmax(used))
        distinct = {cells[at] for at in np.flatnonzero(used) if at != corner} - {""}
        # A header that is one field short has no corner.
        short = len(self.records[row].cells) == len(self.records[row + 1].cells) - 1
        touches_next = self.records[row + 1].line == self.records[row].line + 1
        multiline = any("\n" in cell for cell in cells)
        merit = min(len(distinct) + short, int(used.sum()) - 1)
        return merit, not self.remark[row], touches_next or multiline, is_id_name(cells[corner])

    def _numbers_are_names(self, row: int) -> bool:
        """Whether a row of numbers names the columns, as wavelengths and years do."""
        below = self.values[row + 1 :, self.numeric]
        if not len(below):
            return False
        corner = int(np.argmax(self.filled[row:].any(axis=0)))
        if (self.words[row] & self.numeric).any() or is_id_name(self.cells[row][corner]):
            return True
        if not self.filled[row, corner] and self.filled[row + 1 :, corner].all():
            return True
        own = self.values[row, self.numeric]
        own, below = own[np.isfinite(own)], below[:, np.isfinite(own)]
        if len(set(own)) == len(own) > 1 and self._heads_labels(row, corner):
            return True
        if len(own) > 1 and _counts_up(own) and not any(map(_counts_up, below)):
            return True
        steps = np.sign(np.diff(np.vstack([own, below]), axis=1)).sum(axis=1)
        in_order = np.abs(steps) == len(own) - 1
        apart = ~((below <= own).any(axis=0) & (below >= own).any(axis=0))
        if len(own) < 2 or not in_order[0]:
            return False
        if (own % 1 == 0).all() and np.mean(below % 1 > 0) > 0.8 and len(own) > 2:
            return True
        return bool(in_order[1:].mean() < 0.5 and (len(own) >= 8 or apart.all()))

    def _heads_labels(self, row: int, column: int) -> bool:
        """Whether a word stands above labels of another make: numbered ones, or a few groups."""
        word, *labels = (cells[column] for cells in self.cells[row:])
        if not word.replace(" ", "").replace("_", "").isalpha() or len(labels) < 4:
            return False
        numbered = all(re.search("[0-9]", label) for label in labels if label)
        return numbered or (word not in labels and 3 * len(set(labels)) <= len(labels))


def _counts_up(numbers: Array) -> bool:
    """Whether numbers are years in order, or at least five that rise in equal steps."""
    steps = np.diff(numbers)
    years = np.isin(numbers, np.arange(1900, 2101)).all()
    return bool((steps > 0).all() and (years or (len(steps) > 3 and np.ptp(steps) == 0)))


def _first(record: Record) -> str:
    return next((cell for cell in record.cells if cell), "")


def _names(header: list[str] | None, body: list[Record], data: DataSettings) -> tuple[str, ...]:
    lengths = [len(record.cells) for record in body]
    # The rows of a triangle grow, so there the longest tells the width.
    width = mode(lengths) if data.kind == "observations" else max(lengths)
    if header is None:
        used = [any(any(record.cells[at : at + 1]) for record in body) for at in range(width)]
        numbers = np.cumsum(used)
        return tuple(f"V{at}" if filled else "" for at, filled in zip(numbers, used, strict=True))
    names = [name or "" for name in tidy(pl.Series(header, dtype=pl.String))]
    names[0] = names[0].removeprefix("# ")
    last_is_used = any(any(record.cells[width - 1 :]) for record in body)
    if len(names) == width - 1 and last_is_used:
        return ("", *names)
    return (*names, *[""] * (0 if last_is_used else width - len(names)))


def _notes(tail: list[Record], rows: _Rows, data: DataSettings) -> list[Record]:
    """The last rows that hold remarks and no data."""
    written = [record for record in tail if any(record.cells)]
    if not written:
        return []
    last = _Rows(written, data.missing_codes)
    blank = [record.line for record in tail if not any(record.cells)]
    width = mode(len(record.cells) for record in rows.records)
    count = 0
    for at, record in reversed(list(enumerate(written))):
        filled = last.filled[at].sum()
        has_numbers = any(a and b for a, b in zip(last.numbers[at], rows.numeric, strict=False))
        sentence = filled == 1 < rows.usual and len(_first(record).split()) > 2
        broken = len(record.cells) < width and filled <= 2 and rows.usual > 1
        apart = any(record.line - 10 < line < record.line for line in blank) and filled < rows.usual
        is_note = (
            last.remark[at] and (filled <= 2 < rows.usual or not has_numbers)
            if last.remark[at] or has_numbers
            else sentence or broken or (apart and 2 * filled <= rows.usual + 1)
        )
        if not is_note:
            break
        count += 1
    return written[len(written) - count :]


def _end(grid: LooseGrid, tail: list[Record]) -> int:
    """The last line, leaving out blank ones at the end."""
    end = grid.lines
    for record in reversed(tail):
        if any(record.cells) or record.line != end:
            break
        end -= 1
    return end


def _skipped(grid: LooseGrid, code: str, records: list[Record], what: str) -> Finding:
    first, last = records[0].line, records[-1].line
    word = grid.line_word
    span = f"{word} {first} was" if first == last else f"{word}s {first} to {last} were"
    return Finding(code, "note", f"In {grid.source}, {span} skipped as {what}.")

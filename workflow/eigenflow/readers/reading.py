"""Reading a whole table, from one file or from parts.

The first rows suggest a plan. If later rows say otherwise, the table is read again, so that it
never matters where in the file a cell stands.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, named
from eigenflow.progress import passing
from eigenflow.readers.columns import Columns, Plan, convert_batch, folded_markers
from eigenflow.readers.formats import NoRowsError, no_rows, open_table
from eigenflow.readers.grid import Grid, Layout
from eigenflow.readers.limits import Memory
from eigenflow.readers.origin import PARQUET, Origin
from eigenflow.readers.planning import (
    first_plan,
    late_labels,
    mostly_numbers,
    revised,
)
from eigenflow.readers.summary_rows import limit_rows, summary_rows
from eigenflow.tables.paging import Spool


@dataclass(frozen=True, eq=False)
class Reading:
    columns: Columns
    findings: list[Finding]
    choices: dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Part:
    path: Path
    grid: Grid
    layout: Layout
    names: tuple[str, ...]  # with a name for each column that has none


def read_columns(
    paths: Sequence[Path], data: DataSettings, memory: Memory, needed: Set[str] | None = None
) -> Reading:
    """Read files with the same columns as one table. Only `needed` names need be distinct."""
    parts, findings = _with_rows(paths, data, replace(memory, parts=len(paths)), needed)
    first, source = parts[0], data.path.name if len(paths) > 1 else parts[0].grid.source
    for part in parts[1:]:
        if differing := sorted(set(part.names) ^ set(first.names)):
            raise InputError(
                f"The parts differ in their columns: {named(differing)}.",
                place=f"{first.grid.source} and {part.grid.source}",
                remedy="Give each part the same columns, or narrow data.path.",
            )
    rows = sum(part.layout.last - part.layout.first + 1 for part in parts)
    streamed = all(part.grid.streams for part in parts) and memory.streams_shape(
        rows, len(first.names)
    )
    memory.check_shape(0 if streamed else rows, len(first.names), source)
    plan = first_plan(first.grid, first.layout, first.names, data)
    tried = set()
    while True:
        table, spans, plan = _read(parts, plan, rows, streamed)
        tried.add((plan.numeric, plan.mark))
        better = revised(plan, table, first.grid, mostly_numbers(table, plan))
        if (better.numeric, better.mark) in tried:
            break
        plan = better

    findings += [
        finding for part in parts for finding in (*part.grid.findings, *part.layout.findings)
    ]
    if data.variables_in == "columns" and all(path.suffix.lower() in PARQUET for path in paths):
        read = {part.path: span.stop - span.start for part, span in zip(parts, spans, strict=True)}
        sizes = tuple(read.get(path, 0) for path in paths)
        table = replace(table, origin=Origin(sizes, plan.mark, plan.codes))
    kept = ~table.blank_rows()
    if data.kind == "observations":
        finders = [limit_rows, summary_rows] if data.variables_in == "columns" else [summary_rows]
        for part, rows_of_part in zip(parts, spans, strict=True):
            for find in finders:
                own = np.flatnonzero(kept[rows_of_part])
                own += rows_of_part.start
                aside, notes = find(table, own, part.grid)
                kept[aside] = False
                findings += notes
    if not kept.any():
        raise no_rows(source)
    texts = {
        name: text.replace(first.grid.labels[name]) if name in first.grid.labels else text
        for name, text in table.texts.items()
    }
    unnamed = frozenset(first.names) - frozenset(first.layout.names)
    numbered = len(first.names) if first.layout.header is None or first.grid.numbered else 0
    table = replace(table, source=source, line_word=first.grid.line_word)
    table = replace(table, texts=texts, unnamed=unnamed, numbered=numbered).rows(kept)
    choices = {
        **first.grid.choices,
        "data.header_row": first.layout.header,
        "data.decimal": plan.mark or ".",
    }
    return Reading(table, findings, choices)


def _with_rows(
    paths: Sequence[Path], data: DataSettings, memory: Memory, needed: Set[str] | None
) -> tuple[list[_Part], list[Finding]]:
    """Open the parts. A program that writes them in parallel may leave some without rows."""
    parts, empty = [], {}
    for path in paths:
        try:
            parts.append(_opened(path, data, memory, needed))
        except NoRowsError as error:
            empty[path] = error
    if not parts:
        raise empty[paths[0]]
    message = f"Parts with no rows were skipped: {named(path.name for path in empty)}."
    return parts, [Finding("empty_parts", "warning", message)] if empty else []


def _opened(path: Path, data: DataSettings, memory: Memory, needed: Set[str] | None) -> _Part:
    grid, layout = open_table(path, data, memory)
    counts = Counter(layout.names)
    repeated = [name for name, count in counts.items() if name and count > 1]
    if repeated := [name for name in repeated if needed is None or name in needed]:
        raise InputError(
            f"More than one column is named {named(repeated)}.",
            place=grid.place(layout.header or 1),
            remedy="Give each column its own name. If these are not names, set data.header_row.",
        )
    numbered = enumerate(layout.names, 1)
    names = tuple(name if name and counts[name] == 1 else f"(column {at})" for at, name in numbered)
    return _Part(path, grid, layout, names)


def _read(
    parts: list[_Part], plan: Plan, rows: int, streamed: bool
) -> tuple[Columns, list[slice], Plan]:
    """Return the table, each part's rows in it, and the plan with the mark that was settled."""
    halved = streamed and all(part.grid.singles >= set(plan.numeric) for part in parts)
    values = Spool((rows, len(plan.numeric)), np.float32 if halved else np.float64, streamed, "F")
    lines = Spool((rows,), np.intp, streamed)
    texts, odd, folded, spans, count = [], [], [], [], 0
    unseen = set(plan.unseen)
    with passing(rows, streamed) as progress:
        for part in parts:
            start, clean = count, set(plan.numeric) - plan.messy
            plain = {at for at, name in enumerate(part.names) if name in clean}
            lines_of = f"{part.grid.source}, {part.grid.line_word}"
            for batch in part.grid.batches(part.layout, plain, plan.mark):
                own = slice(count, count + len(batch.lines))
                with values.filling(own) as out:
                    piece = convert_batch(batch, part.names, plan, lines_of, out)
                unsettled = plan.mark is None and piece.odd.height
                if unsettled and (mark := revised(plan, piece, part.grid).mark):
                    return _read(parts, replace(plan, mark=mark), rows, streamed)
                if late := late_labels(batch, piece, unseen):
                    plan = revised(replace(plan, labels=plan.labels | late), piece, part.grid)
                    return _read(parts, plan, rows, streamed)
                lines[own] = piece.lines
                texts.append(piece.texts)
                odd.append(piece.odd.with_columns(pl.col("row") + count))
                if streamed and piece.odd.height:
                    odd[-1], marks = folded_markers(odd[-1], rows)
                    folded += marks
                progress.advance(len(piece))
                count = own.stop
            spans.append(slice(start, count))
    table = Columns(
        source="",
        names=parts[0].names,
        numeric=plan.numeric,
        values=values.finished()[:count],
        texts={name: pl.concat([own[name] for own in texts]) for name in plan.text},
        lines=lines.finished()[:count],
        odd=pl.concat(odd),
        folded=folded,
    )
    return table, spans, plan

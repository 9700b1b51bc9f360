"""Which columns hold numbers, and which decimal mark they use."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.readers.cells import Cell, meant_as_numbers, parse_cells
from eigenflow.readers.columns import Columns, Plan, convert_batch
from eigenflow.readers.digit_labels import digit_labels
from eigenflow.readers.grid import Batch, Grid, Layout, stacked
from eigenflow.readers.names import is_id_name, matching
from eigenflow.tables.paging import PIECE_ROWS

CELLS_SAMPLED = 2_000


def first_plan(grid: Grid, layout: Layout, names: Sequence[str], data: DataSettings) -> Plan:
    """The plan that the first rows suggest."""
    sample = grid.sample(layout)
    labels = {name for name in names if name == data.id != "auto"}
    analysed: set[str] = set() if data.weights is None else {data.weights}
    if data.variables_in == "columns":
        labels |= set(matching(data.categorical, names))
        if data.variables != "auto":
            matched = matching(data.variables, names)
            analysed |= {*data.variables, *(name for name in matched if not is_id_name(name))}
    codes = digit_labels(sample.cells.get_columns(), names, sample.stored, not layout.names[0])
    codes = (codes | grid.categories) - analysed
    labels = {name for name in names if name in labels or name in codes}
    plan = Plan(
        numeric=tuple(name for name in names if name not in labels),
        text=tuple(name for name in names if name in labels),
        mark=None if data.decimal == "auto" else data.decimal,
        codes=data.missing_codes,
        labels=frozenset(labels),
    )
    for _ in range(2):  # The second round reads the numbers with the mark that the first found.
        head = convert_batch(sample, names, plan, "")
        plan = revised(plan, head, grid)
    unseen = frozenset(head.without_numbers() - analysed)
    return replace(plan, messy=unseen.union(head.odd["name"].unique()), unseen=unseen)


def late_labels(batch: Batch, piece: Columns, unseen: set[str]) -> set[str]:
    """Judge the columns that have their first numbers here, and strike them off `unseen`."""
    filled = unseen and (unseen & piece.position.keys()) - piece.without_numbers()
    unseen -= filled
    at = [at for at, name in enumerate(piece.names) if name in filled]
    stored = None if batch.stored is None else batch.stored[:, at]
    columns = [batch.cells.to_series(own) for own in at]
    return digit_labels(columns, [piece.names[own] for own in at], stored)


def revised(plan: Plan, table: Columns, grid: Grid, not_text: Collection[str] = ()) -> Plan:
    """A column is numeric unless it has more words than numbers."""
    text = set(plan.text) - set(not_text) | plan.labels
    tally = (
        table.odd.group_by("name")
        .agg(
            words=(pl.col("kind") == Cell.WORD).sum(),
            above=pl.col("text").str.contains("^[>≥]").any(),
            meant=pl.col("kind").is_in([Cell.POINT, Cell.COMMA, Cell.AMBIGUOUS]).sum(),
            censored=(pl.col("kind") >= Cell.CENSORED).sum(),
        )
        .filter((pl.col("words") > 0) | pl.col("above"))
    )
    for name, words, _, meant, censored in tally.iter_rows():
        numbers = np.count_nonzero(~np.isnan(table.numbers(name))) + meant
        if not numbers or words > numbers + censored:  # Without numbers, '>65' is a group.
            text.add(name)
    numeric = tuple(name for name in table.names if name not in text)
    return replace(
        plan,
        numeric=numeric,
        text=tuple(name for name in table.names if name in text),
        mark=plan.mark or _mark(table.odd.filter(~pl.col("name").is_in(text)), grid),
    )


def mostly_numbers(table: Columns, plan: Plan) -> set[str]:
    """The columns that began with words, but that hold numbers on the whole."""
    names = [name for name in plan.text if name not in plan.labels]
    columns = [_thinned(table.texts[name]) for name in names]
    cells = stacked(columns)
    filled = np.flatnonzero(cells.is_not_null().to_numpy())
    column = np.searchsorted(np.cumsum([len(own) for own in columns]), filled, side="right")
    step = np.bincount(column) // CELLS_SAMPLED + 1
    sampled = np.arange(len(filled)) % step[column] == 0
    _, kinds = parse_cells(cells.gather(filled[sampled]), ".", plan.codes)
    votes = (meant_as_numbers(kinds) & (kinds < Cell.CENSORED)).astype(int) - (kinds == Cell.WORD)
    return {names[at] for at in np.flatnonzero(np.bincount(column[sampled], votes) > 0).tolist()}


def _thinned(text: pl.Series) -> pl.Series:
    """Of a long column, some filled cells from each stretch, without a copy of the whole."""
    if len(text) <= PIECE_ROWS:
        return text
    step = text.count() // PIECE_ROWS + 1
    parts = (text.slice(start, PIECE_ROWS) for start in range(0, len(text), PIECE_ROWS))
    return stacked([part.drop_nulls().gather_every(step) for part in parts])


def _mark(odd: pl.DataFrame, grid: Grid) -> str | None:
    """The decimal mark, if the cells that were read without one settle it."""
    points, commas = ((odd["kind"] == kind).sum() for kind in (Cell.POINT, Cell.COMMA))
    if points or commas:
        return "." if points >= commas else ","
    open_cells = odd.filter(pl.col("kind") == Cell.AMBIGUOUS)["text"]
    return "." if grid.points_are_decimal and open_cells.str.contains(r"\.").any() else None

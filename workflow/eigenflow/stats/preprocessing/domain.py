"""Naming the cell or the row that a transform cannot take."""

from collections.abc import Callable

import numpy as np

from eigenflow.arrays import Indices, Mask
from eigenflow.errors import InputError
from eigenflow.findings import counted, named, quoted
from eigenflow.tables.recipe import Recipe
from eigenflow.tables.table import Block, Table, columns_of
from eigenflow.tables.transforms import TRANSFORMS, keeps_zeros, transformed

RowName = Callable[[int], str]


def named_rows(rows: Indices, row_name: RowName) -> str:
    """Name the first few rows, without looking up all the others."""
    shown = [row_name(row) for row in rows[:6].tolist()]
    return named(shown + [""] * (len(rows) - len(shown)), 5)


def check_domain(recipe: Recipe, table: Table, row_name: RowName) -> None:
    """Refuse the first cell, or the first row, that the recipe's transform cannot take."""
    if recipe.transform == "none":
        return
    transform = TRANSFORMS[recipe.transform]
    read = recipe.transformed_columns
    needs = f"The {recipe.transform} transform needs {transform.needs}, but"

    if (bad := table.count_in_rows(transform.refuses, read)).any():
        row = int(np.flatnonzero(bad)[0])
        block = table.read(slice(row, row + 1))
        column = read[transform.refuses(block.values[:, read]).argmax()]
        value, others = block.values[0, column], int(bad.sum()) - 1
        other = transform.instead if transform.instead and value == 0 else "none"
        raise InputError(
            f"{needs} column {quoted(recipe.columns[column])} holds {value:.15g}"
            + (f" (and {counted(others, 'more cell')} like it)." if others else "."),
            place=f"row {quoted(row_name(row))}",
            remedy=f"Correct the cell, add {value:.15g} to data.missing_codes if it marks a gap, "
            f"or set preprocess.transform to {other}.",
        )
    if recipe.profile is None:
        return

    def undefined(block: Block) -> Mask:
        values = columns_of(block.values, read)
        result = transformed(recipe.transform, values, recipe.profile)
        return np.asarray((~np.isnan(values) & ~np.isfinite(result)).any(axis=1))

    if keeps_zeros(recipe.transform):  # Then only a row of nothing but zeros can fail.
        rows = np.flatnonzero(table.count_in_rows(lambda values: values > 0, read) == 0)
        rows = rows[table.take(rows).map(undefined)] if len(rows) else rows
    else:
        rows = np.flatnonzero(table.map(undefined))
    if len(rows):
        raise InputError(
            f"{needs} that fails for {counted(len(rows), 'row')}.",
            place=f"{'row' if len(rows) == 1 else 'rows'} {named_rows(rows, row_name)}",
            remedy="Correct the values, or leave such rows out (data.exclude_rows).",
        )

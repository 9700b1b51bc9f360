"""What loading a user's file gives."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.readers.origin import Origin
from eigenflow.tables.sparse import SparseTable, SparseValues
from eigenflow.tables.table import DenseTable, Table, precision_of

CELLS_SEEN = 10_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The analysed columns with their ids and annotations. No other cell of the file is kept."""

    source: str  # the file's name, without its folder
    variables: tuple[str, ...]
    values: Array  # (rows, variables) NaN in gaps; a category is its position in `levels`
    ids: pl.Series  # (rows,) text
    annotations: pl.DataFrame  # supplementary columns: Float64, or String for categories
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of analysed categories
    weights: Array | None = None  # (rows,) positive, as given
    excluded: dict[str, str] = field(default_factory=dict)  # column -> why it was set aside
    # A correlation or covariance matrix has no rows: `values` and `ids` are then empty.
    matrix: Array | None = None  # (variables, variables) symmetric
    n: int | None = None  # the number of rows behind `matrix`
    sparse: SparseValues | None = None  # in place of `values`, which then has no rows
    origin: Origin | None = None  # if Parquet parts hold every variable
    numbered_columns: int = 0  # the file's width, if its columns are known only by position

    def table(self) -> Table:
        if self.sparse is not None:
            dtype = np.float32 if _was_single(self.sparse.data[:CELLS_SEEN]) else np.float64
            return SparseTable(self.sparse.matrix(), self.variables, self.weights, dtype)
        table = DenseTable(self.values, self.variables, self.weights)
        head = table.read(slice(CELLS_SEEN // len(self.variables) + 2)).values
        table.precision = precision_of(np.float32 if _was_single(head) else np.float64)
        return table


def _was_single(values: Array) -> bool:
    """Whether numbers were once float32: none needs more bits, and some fraction needs all."""
    values = values[~np.isnan(values)]
    bits = np.ldexp(np.frexp(values)[0], 24)
    return bool((bits % 1 == 0).all() and ((bits % 2 == 1) & (values % 2.0**-4 > 0)).any())

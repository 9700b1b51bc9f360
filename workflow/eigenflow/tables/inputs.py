"""From what a Python user passes, an array, a data frame or a sparse matrix, to a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenflow.arrays import Array, Indices, Mask, unmasked
from eigenflow.errors import InputError
from eigenflow.findings import counted, named, quoted
from eigenflow.tables.sparse import SparseTable, SparseValues
from eigenflow.tables.table import BLOCK_CELLS, Block, DenseTable, PositionalNames, Table

GATHERED_ROWS = 2_000


def as_table(data: Any, *, like: Sequence[str] | None = None, weights: Any = None) -> Table:
    """Wrap `data` without copying it, where its layout allows.

    With `like`, the table gets those columns: by name from a frame, by position from an array.
    """
    if isinstance(data, Table):
        return data
    names = _column_names(data)
    if names is not None and is_lazy(data):
        raise InputError("This is a Dask data frame.", remedy="Pass its .to_dask_array().")
    if names is not None and like is not None and not isinstance(like, PositionalNames):
        data, names = _selected(data, names, like), tuple(like)
    table: Table
    if names is not None:
        table = _frame_table(data, like or names)
    elif is_lazy(data):
        from eigenflow.tables.dask_table import DaskTable

        _require_real_matrix(data)
        table = DaskTable.of_array(data, like)
    elif hasattr(data, "tocsr"):
        _require_real_matrix(data)
        table = SparseTable(SparseValues.of(data).matrix(), like, dtype=data.dtype)
    else:
        table = DenseTable(_numbers(data), like)
    if like is not None and table.shape[1] != len(like):
        raise InputError(
            f"The table has {counted(table.shape[1], 'column')}, but the fit has {len(like)}."
        )
    table.weights = _row_weights(weights, table.shape[0])
    return table


def is_lazy(data: Any) -> bool:
    """Whether this is one of Dask's collections."""
    return hasattr(type(data), "__dask_graph__")


class _FrameTable(Table):
    """A data frame whose columns lie apart in memory, gathered one block at a time."""

    def __init__(self, columns: Sequence[NDArray[Any]], names: Sequence[str]) -> None:
        self._columns, self.names, self.shape = columns, names, (len(columns[0]), len(columns))
        # Each column of each block costs a Python call.
        self.block_cells = max(BLOCK_CELLS, min(GATHERED_ROWS, self.shape[0] // 32) * len(columns))

    def read(self, rows: slice | Indices) -> Block:
        cells = np.concatenate([column[rows] for column in self._columns], dtype=np.float64)
        weights = None if self.weights is None else self.weights[rows]
        return Block(rows, cells.reshape(self.shape[1], -1).T, weights)


def unusable_cell(table: Table, *, gaps_allowed: bool = False) -> InputError | None:
    """Name the first cell that is infinite or, unless gaps are allowed, missing."""

    def bad(values: Array) -> Mask:
        return np.isinf(values) if gaps_allowed else ~np.isfinite(values)

    counts = table.count_in_rows(bad, np.arange(table.shape[1]))
    if not counts.any():
        return None
    row = int(np.flatnonzero(counts)[0])
    values = table.read(slice(row, row + 1)).values[0]
    value = values[column := int(bad(values).argmax())]
    return InputError(
        f"Column {quoted(table.names[column])} holds {'NaN' if np.isnan(value) else value}.",
        place=f"row {row}, counting from 0",
        remedy="Correct the cell, or leave the row out.",
    )


def _column_names(data: Any) -> tuple[str, ...] | None:
    if not hasattr(data, "columns"):
        return None
    names = tuple(map(str, data.columns))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {named(repeated)}.")
    return names


def _selected(frame: Any, names: Sequence[str], wanted: Sequence[str]) -> Any:
    labels = dict(zip(names, frame.columns, strict=True))
    if absent := [name for name in wanted if name not in labels]:
        raise InputError(f"The table lacks {counted(len(absent), 'column')}: {named(absent)}.")
    return frame[[labels[name] for name in wanted]]


def _frame_table(frame: Any, names: Sequence[str]) -> Table:
    dtypes = list(frame.dtypes)
    kinds = {dtype: _is_numeric(dtype) for dtype in set(dtypes)}
    if not all(kinds.values()):
        others = [
            label for label, dtype in zip(frame.columns, dtypes, strict=True) if not kinds[dtype]
        ]
        raise InputError(
            f"These columns do not hold numbers: {named(others)}.",
            remedy="Select the numeric columns first.",
        )
    rows, columns = frame.shape
    table: Table
    if rows > max(BLOCK_CELLS // max(columns, 1), 20 * columns) and not _is_one_array(frame):
        table = _FrameTable([_as_array(frame[label]) for label in frame.columns], names)
    else:
        table = DenseTable(_numbers(_as_array(frame)), names)
    if any(str(dtype).lower().startswith("float32") for dtype in kinds):
        table.precision = float(np.finfo(np.float32).eps)
    return table


def _is_one_array(frame: Any) -> bool:
    """Whether this is a pandas frame that gives its cells without a copy."""
    return hasattr(frame, "iloc") and np.may_share_memory(
        *(frame.iloc[:2].to_numpy() for _ in "ab")
    )


def _as_array(part: Any) -> NDArray[Any]:
    # pandas' nullable columns mark gaps with NA, which NumPy cannot convert.
    dtypes = part.dtypes if len(part.shape) == 2 else [part.dtype]
    nullable = any(hasattr(dtype, "na_value") for dtype in set(dtypes))
    values: NDArray[Any] = (
        part.to_numpy(np.float64, na_value=np.nan) if nullable else part.to_numpy()
    )
    return values.astype(np.float64) if values.dtype.kind == "O" else values


def _numbers(data: Any) -> NDArray[Any]:
    try:
        values = np.asarray(unmasked(data))
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected rows and columns of real numbers: {error}") from error
    _require_real_matrix(values)
    return values


def _require_real_matrix(values: Any) -> None:
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(
            f"Expected a table with rows and columns, but its shape is {values.shape}.",
            remedy="For a single row, pass [row].",
        )
    if values.dtype.kind not in "biuf":
        raise InputError(f"The table must hold real numbers, not {values.dtype}.")


def _is_numeric(dtype: Any) -> bool:
    if hasattr(dtype, "kind"):
        return dtype.kind in "biuf"
    return bool(dtype.is_numeric() or dtype.to_python() is bool)


def _row_weights(weights: Any, rows: int) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    values = np.asarray(weights, dtype=np.float64)
    if values.shape != (rows,) or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"The weights must be {rows:,} positive numbers, one for each row.")
    return np.asarray(values / values.mean())

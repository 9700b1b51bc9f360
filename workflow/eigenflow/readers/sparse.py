"""A matrix with its labels, as columns to which the usual roles can be given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Mask
from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, named, quoted
from eigenflow.readers.cells import as_text, numeric_codes
from eigenflow.readers.columns import ODD, Columns
from eigenflow.readers.digit_labels import digit_labels
from eigenflow.readers.formats import explaining_damage, no_rows
from eigenflow.readers.grid import HEAD_ROWS
from eigenflow.readers.limits import Memory
from eigenflow.readers.names import matching
from eigenflow.readers.reading import Reading
from eigenflow.readers.sparse_formats import SPARSE_FORMATS, LabelledMatrix
from eigenflow.tables.sparse import SparseValues

ID = "id"
MOST_CLUSTERS = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixColumns(Columns):
    """The columns of a matrix, followed by the rows' annotations. Only those are in `values`."""

    matrix: Any  # (rows, measured) compressed sparse rows, or an array
    measured: tuple[str, ...]

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: at for at, name in enumerate((*self.numeric, *self.measured))}

    def numbers(self, name: str, rows: slice = slice(None)) -> Array:
        if self.position[name] < len(self.numeric):
            return super().numbers(name, rows)
        column = self._selected([name])
        return np.ravel(column if isinstance(column, np.ndarray) else column.toarray())[rows]

    def block(self, names: Sequence[str]) -> Array:
        if not self._stores(names):
            return np.column_stack([self.numbers(name) for name in names])
        dense = isinstance(self.matrix, np.ndarray)
        return self._selected(names) if dense else np.empty((0, len(names)))

    def sparse_block(self, names: Sequence[str]) -> SparseValues | None:
        dense = isinstance(self.matrix, np.ndarray)
        return None if dense or not self._stores(names) else SparseValues.of(self._selected(names))

    def rows(self, kept: Mask) -> Self:
        return self if kept.all() else replace(super().rows(kept), matrix=self.matrix[kept])

    def _stores(self, names: Sequence[str]) -> bool:
        """False only for a model, fitted to another file, whose columns are annotations here."""
        return set(self.numeric).isdisjoint(names)

    def _selected(self, names: Sequence[str]) -> Any:
        if tuple(names) == self.measured:
            return self.matrix
        return self.matrix[:, [self.position[name] - len(self.numeric) for name in names]]


def sparse_suffix(path: Path) -> str | None:
    return next((end for end in SPARSE_FORMATS if path.name.lower().endswith(end)), None)


def read_labelled(
    paths: Sequence[Path], data: DataSettings, memory: Memory
) -> tuple[Reading, DataSettings]:
    """Return the columns, and settings under which just the matrix is analysed."""
    source = paths[0].name
    if any(map(sparse_suffix, paths[1:])) or data.kind != "observations":
        raise InputError(
            "A file of this format is read as one table of observations.",
            place=source,
            remedy="Name a single file in data.path, and leave data.kind at its default.",
        )
    with explaining_damage(paths[0], KeyError, TypeError):
        found = SPARSE_FORMATS[str(sparse_suffix(paths[0]))](paths, memory)
        matrix = _checked(found, data, memory, source)
    rows, columns = matrix.shape
    ids = pl.int_range(1, rows + 1, eager=True) if found.rows is None else pl.Series(found.rows)
    given = found.columns or [f"V{at + 1}" for at in range(columns)]
    names, findings = _distinct([*given, ID, *(own.name for own in found.annotations)])
    beside = dict(zip(names[columns:], [ids.cast(pl.String), *found.annotations], strict=True))
    heads = [own.drop_nulls().head(HEAD_ROWS) for own in beside.values()]
    heads = [own.extend_constant(None, HEAD_ROWS - len(own)) for own in heads]
    for name in digit_labels(heads, list(beside)) - {data.weights}:
        beside[name] = as_text(beside[name])
    texts = {name: own for name, own in beside.items() if own.dtype == pl.String}
    numeric = tuple(name for name in beside if name not in texts)
    values = np.array([beside[name].to_numpy() for name in numeric]).reshape(-1, rows).T
    table = MatrixColumns(
        source=source,
        names=(*beside, *names[:columns]),
        numeric=numeric,
        values=np.where(np.isinf(values), np.nan, values),
        texts=texts,
        lines=np.arange(1, rows + 1),
        odd=pl.DataFrame(schema=ODD),
        numbered=0 if found.columns else columns,
        matrix=matrix,
        measured=tuple(names[:columns]),
    )
    _refuse_infinite(table)
    notes = found.findings if data.variables == "auto" else []
    return Reading(table, notes + findings, {}), _with_roles(data, table, found.not_analysed)


def _checked(found: LabelledMatrix, data: DataSettings, memory: Memory, source: str) -> Any:
    """The matrix in float64, with a row for each observation and NaN for each missing code."""
    matrix = found.values
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"it holds {matrix.dtype} in the shape {matrix.shape}")
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's products trust the positions blindly.
    matrix = matrix.T if data.variables_in == "rows" and not found.oriented else matrix
    rows, columns = matrix.shape
    if not rows * columns:
        raise no_rows(source)
    memory.check_shape(1, columns, source)
    memory.check_shape(rows, 1, source)
    sizes = [
        (found.rows, rows),
        (found.columns, columns),
        *((own, rows) for own in found.annotations),
    ]
    for labels, size in sizes:
        if labels is not None and len(labels) != size:
            raise ValueError(f"it has {len(labels):,} labels where the matrix needs {size:,}")
    codes = numeric_codes(data.missing_codes, ".")
    if isinstance(matrix, np.ndarray):
        matrix = cells = matrix.astype(np.float64)
    elif 0 in codes:
        cause = "The table is sparse, and taking its zeros for gaps would make it dense."
        raise InputError(cause, "data.missing_codes", "Remove 0 from the list.")
    else:
        matrix = SparseValues.of(matrix).matrix()
        cells = matrix.data
    cells[np.isin(cells, codes)] = np.nan
    return matrix


def _refuse_infinite(table: MatrixColumns) -> None:
    matrix = table.matrix
    if np.isinf(matrix if isinstance(matrix, np.ndarray) else matrix.data).any():
        row, column = (int(at[0]) for at in (abs(matrix) == np.inf).nonzero())
        raise InputError(
            f"Column {quoted(table.measured[column])} holds an infinite value.",
            place=f"{table.source}, row {row + 1}",
            remedy="Correct the cell.",
        )


def _distinct(names: list[str]) -> tuple[list[str], list[Finding]]:
    """Gene symbols repeat in most references, so later copies are numbered and not refused."""
    taken, copies, result = set(names), Counter[str](), []
    for name in names:
        own = name
        copies[name] += 1
        while copies[name] > 1 and (own := f"{name} ({copies[name]})") in taken:
            copies[name] += 1
        result.append(own)
    if not (renamed := [own for own in result if own not in taken]):
        return result, []
    message = f"Names that repeat were numbered: {named(renamed)}."
    return result, [Finding("repeated_names", "note", message)]


def _with_roles(data: DataSettings, table: MatrixColumns, unwanted: frozenset[int]) -> DataSettings:
    measured = table.measured
    if data.variables == "auto":
        asked = [name for at, name in enumerate(measured) if at not in unwanted]
    else:
        asked = matching(data.variables, measured, "data.variables")
    label = table.names[0] if data.id == "auto" else data.id
    described = matching((*data.supplementary, *data.categorical), measured)
    other = {*described, data.weights, label}
    # The file stores these as text or as categories, so their digits are no amounts.
    clusters = [
        name
        for name, text in table.texts.items()
        if name not in (label, table.names[0])
        and text.drop_nulls().n_unique() <= min(MOST_CLUSTERS, (text.count() + 1) // 2)
        and text.str.contains(r"^\d+$").all()
    ]
    changes = {
        "categorical": (*data.categorical, *clusters),
        "variables": tuple(name for name in asked if name not in other),
        "supplementary": (*data.supplementary, *described, *table.numeric),
        "variables_in": "columns",
        "id": label,
    }
    return data.model_copy(update=changes)

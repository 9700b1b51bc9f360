"""A table that stores only the cells that are not zero.

Its products, sums and counts cost as much as those cells. Any other pass sees a dense block.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenflow.arrays import CANCELLING, Array, Indices, Mask
from eigenflow.errors import InputError
from eigenflow.tables.groups import Grouping
from eigenflow.tables.table import Block, PositionalNames, Table, precision_of, rescaled
from eigenflow.threads import cores, in_parallel

Matrix: TypeAlias = Any  # a SciPy sparse array, compressed by rows

CHUNK_CELLS = 1_000_000  # stored ones; a chunk stays in the cache between its two products


@dataclass(frozen=True, eq=False)
class SparseValues:
    """Compressed sparse rows, as arrays that can be stored and mapped."""

    data: Array
    indices: NDArray[np.integer]
    indptr: NDArray[np.integer]
    columns: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """From any SciPy format, which is left as it is."""
        if matrix.format == "coo" and matrix.dtype.kind in "iu":
            matrix = matrix.astype(np.float64)  # Repeated cells add up, past a short integer.
        rows = matrix.tocsr()
        if not _matrix(rows.data, rows.indices, rows.indptr, rows.shape[1]).has_canonical_format:
            rows = rows.astype(np.float64, copy=True)
            rows.sum_duplicates()
        data = np.asarray(rows.data, dtype=np.float64)
        return cls(data, rows.indices, rows.indptr, rows.shape[1])

    def matrix(self) -> Matrix:
        return _matrix(self.data, self.indices, self.indptr, self.columns)


@dataclass(frozen=True, eq=False)
class _Chunk:
    """A run of rows, which shares the table's arrays."""

    rows: slice
    matrix: Matrix
    weights: Array

    def holding(self, data: NDArray[Any]) -> Matrix:
        return _refilled(self.matrix, data)


class SparseTable(Table):
    """The values `matrix` − `shift`. The shift lets a centred table stay sparse."""

    block_cells = 500_000

    def __init__(
        self,
        matrix: Matrix,
        names: Sequence[str] | None = None,
        weights: Array | None = None,
        dtype: Any = np.float64,
        shift: Array | None = None,
    ) -> None:
        self.matrix, self._shift, self._dtype, self.shape = matrix, shift, dtype, matrix.shape
        self.names = PositionalNames(self.shape[1]) if names is None else names
        self.weights, self.precision = rescaled(weights), precision_of(dtype)
        self.product_cost = 3 * (matrix.nnz + sum(self.shape)) / max(math.prod(self.shape), 1)
        self._last_centred: tuple[Array | None, SparseTable] | None = None

    def read(self, rows: slice | Indices) -> Block:
        values = self.matrix[rows].toarray()
        if self._shift is not None:
            values -= self._shift
        return Block(rows, values, None if self.weights is None else self.weights[rows])

    def require_dense(self, work: str, place: str, remedy: str) -> None:
        rows, columns = self.shape
        cause = f"The table of {rows:,} × {columns:,} is sparse, and {work} would make it dense."
        raise InputError(cause, place, remedy)

    def take(self, rows: Indices) -> Table:
        weights = None if self.weights is None else self.weights[rows]
        return SparseTable(self.matrix[rows], self.names, weights, self._dtype, self._shift)

    def transposed(self) -> Table:
        assert self._shift is None
        return SparseTable(self.matrix.T.tocsr())

    def selected(self, columns: Indices, names: Sequence[str]) -> "SparseTable":
        """The given columns of a table that has not been centred."""
        matrix = self.matrix if len(columns) == self.shape[1] else self.matrix[:, columns]
        return SparseTable(matrix, names, self.weights, self._dtype)

    def with_stored(self, change: Callable[[Matrix, slice], Array]) -> "SparseTable":
        """Replace the stored values of each run of rows by what `change` gives for it."""
        parts = in_parallel(lambda chunk: change(chunk.matrix, chunk.rows), self._chunks)
        return self._holding(np.concatenate(parts), self._shift)

    def standardised(self, center: Array | None, scale: Array | None) -> "SparseTable":
        centred = self._centred(center)
        if scale is None:
            return centred
        scaled = centred.with_stored(lambda matrix, _: matrix.data / scale[matrix.indices])
        return self._holding(scaled.matrix.data, centred._offset / scale)

    def times(self, thin: Array, center: Array | None = None) -> Array:
        table, thin = self._centred(center), np.ascontiguousarray(thin)
        result, level = np.empty((self.shape[0], thin.shape[1])), table._offset @ thin
        in_parallel(
            lambda chunk: np.subtract(chunk.matrix @ thin, level, out=result[chunk.rows]),
            table._chunks,
        )
        return result

    def transposed_times(self, thin: Array) -> Array:
        product = self._summed(lambda chunk: _transposed(chunk.matrix) @ thin[chunk.rows])
        product -= np.outer(self._offset, thin.sum(axis=0))
        return product

    def normal_times(
        self, thin: Array, center: Array | None = None, halfway: Array | None = None
    ) -> Array:
        table = self._centred(center)
        thin = np.ascontiguousarray(thin)
        level = table._offset @ thin

        def product(chunk: _Chunk) -> Array:
            projected = chunk.matrix @ thin
            projected -= level
            if halfway is not None:
                halfway[chunk.rows] = projected
            if self.weights is not None:
                projected *= chunk.weights[:, None]
            total = np.ones(len(projected)) @ projected
            return np.vstack([_transposed(chunk.matrix) @ projected, total])

        total = table._summed(product)
        return np.asarray(total[:-1] - np.outer(table._offset, total[-1]))

    def row_squares(self, center: Array, scale: Array) -> Array:
        table = self._centred(center)
        level = table._offset / scale

        def stored_part(chunk: _Chunk) -> Array:
            columns = chunk.matrix.indices
            values = chunk.matrix.data / scale[columns]
            return np.asarray(chunk.holding(values * (values - 2 * level[columns])).sum(axis=1))

        of_zeros = level @ level
        squares: Array = np.concatenate(in_parallel(stored_part, table._chunks)) + of_zeros
        if len(close := np.flatnonzero(squares < CANCELLING * of_zeros)):
            squares[close] = Table.row_squares(self.take(close), center, scale)
        return squares

    def count_in_rows(self, test: Callable[[Array], Mask], columns: Indices) -> Indices:
        if self._shift is not None:
            return super().count_in_rows(test, columns)
        chosen, of_zero = np.zeros(self.shape[1]), int(test(np.zeros(1))[0])
        chosen[columns] = 1
        counts = in_parallel(
            lambda chunk: chunk.holding(test(chunk.matrix.data) - float(of_zero)) @ chosen,
            self._chunks,
        )
        return np.concatenate(counts).astype(np.intp) + of_zero * len(columns)

    def extremes(self) -> tuple[Array, Array]:
        def extreme(choose: np.ufunc) -> Array:
            found = np.where(self._full, np.nan, 0)
            with np.errstate(invalid="ignore"):
                choose.at(found, self.matrix.indices, self.matrix.data)
            return found - self._offset

        lowest, highest = in_parallel(extreme, [np.fmin, np.fmax])
        return lowest, highest

    def group_sums(self, groupings: Sequence[Grouping], center: Array) -> Array:
        table, sums = self._centred(center), []
        weights = np.ones(self.shape[0]) if self.weights is None else self.weights
        for codes, size in groupings:
            starts = np.arange(len(codes) + 1, dtype=self.matrix.indptr.dtype)
            places = np.maximum(codes, 0).astype(starts.dtype)
            members = _matrix(weights * (codes >= 0), places, starts, size).T.tocsr()
            level = np.outer(members.sum(axis=1), table._offset)
            sums.append((members @ table.matrix).toarray() - level)
        return np.vstack(sums)

    def sums_about(self, pilot: Array) -> tuple[Array, Array]:
        """Each column's weighted sums of value − pilot and of its square. A gap gives NaN."""
        pilot = pilot + self._offset

        def stored_sums(chunk: _Chunk) -> Array:
            values = chunk.matrix.data - pilot[chunk.matrix.indices]
            parts = (np.ones(len(values)), values, np.square(values))
            return np.array([_transposed(chunk.holding(part)) @ chunk.weights for part in parts])

        stored, first, second = self._summed(stored_sums)
        zeros = self.shape[0] - stored
        if self.weights is not None:
            zeros[self._full] = 0  # The rounding of the weights, times a large pilot, would show.
        return first - zeros * pilot, second + zeros * pilot * pilot

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.matrix.data).any())

    @cached_property
    def _offset(self) -> Array:
        return np.zeros(self.shape[1]) if self._shift is None else self._shift

    @cached_property
    def _full(self) -> Mask:
        """The columns that store a value in every row."""
        full = np.zeros(self.shape[1], dtype=bool)
        first = self.matrix[:64]
        if (np.bincount(first.indices, minlength=len(full)) == first.shape[0]).any():
            full = np.bincount(self.matrix.indices, minlength=len(full)) == self.shape[0]
        return full

    @cached_property
    def _chunks(self) -> list[_Chunk]:
        matrix, rows = self.matrix, self.shape[0]
        count = -(-matrix.nnz // max(CHUNK_CELLS, 20 * self.shape[1]))
        count += -count % cores() if matrix.nnz > CHUNK_CELLS // 2 else 0
        edges = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, count + 1)[1:-1])
        chunks = []
        for start, stop in pairwise(np.unique([0, *edges, rows]).tolist()):
            own = slice(matrix.indptr[start], matrix.indptr[stop])
            starts = matrix.indptr[start : stop + 1] - own.start
            part = _matrix(matrix.data[own], matrix.indices[own], starts, self.shape[1])
            weights = np.ones(stop - start) if self.weights is None else self.weights[start:stop]
            chunks.append(_Chunk(slice(start, stop), part, weights))
        return chunks

    def _summed(self, summarise: Callable[[_Chunk], Array]) -> Array:
        chunks = self._chunks
        each = -(-len(chunks) // cores())
        runs = [chunks[start : start + each] for start in range(0, len(chunks), each)]
        return reduce(np.add, in_parallel(lambda run: reduce(np.add, map(summarise, run)), runs))

    def _holding(self, data: Array, shift: Array | None) -> "SparseTable":
        matrix = _refilled(self.matrix, data)
        return SparseTable(matrix, self.names, self.weights, self._dtype, shift)

    def _centred(self, center: Array | None) -> "SparseTable":
        """The table less `center`. An iteration asks for the same one many times."""
        if center is None:
            return self
        if self._last_centred is None or self._last_centred[0] is not center:
            shift, data = self._offset + center, self.matrix.data
            # Only a column without a zero can have a mean that dwarfs its spread, and cancel in a
            # product. That one is centred where it is stored.
            if (stored := np.where(self._full, shift, 0)).any():
                shift, data = shift - stored, data - stored[self.matrix.indices]
            self._last_centred = center, self._holding(data, shift)
        return self._last_centred[1]


def _matrix(
    data: NDArray[Any], indices: NDArray[Any], indptr: NDArray[Any], columns: int
) -> Matrix:
    from scipy.sparse import csr_array  # Slow to import, and a dense run does without.

    return _around(csr_array((len(indptr) - 1, columns)), data, indices, indptr)


def _refilled(matrix: Matrix, data: NDArray[Any]) -> Matrix:
    return _matrix(data, matrix.indices, matrix.indptr, matrix.shape[1])


def _transposed(matrix: Matrix) -> Any:
    from scipy.sparse import csc_array

    return _around(csc_array(matrix.shape[::-1]), matrix.data, matrix.indices, matrix.indptr)


def _around(empty: Any, data: NDArray[Any], indices: NDArray[Any], indptr: NDArray[Any]) -> Any:
    # SciPy's constructors would copy an array that is a small part of a larger one.
    empty.data, empty.indices, empty.indptr = data, indices, indptr
    return empty

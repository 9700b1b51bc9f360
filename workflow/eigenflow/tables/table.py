"""The table that every statistic reads: names, a shape, and passes over blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eigenflow.arrays import EPS, Array, Indices, Mask
from eigenflow.progress import passing
from eigenflow.tables.centring import Centring
from eigenflow.tables.groups import Grouping, group_sums
from eigenflow.tables.paging import Spool, assembled, is_paged, rows_of
from eigenflow.threads import cores, in_parallel

Summary = TypeVar("Summary")
Work = Callable[[Iterable[slice]], Summary]  # on some blocks of rows, in order

BLOCK_CELLS = 100_000  # Fits in a core's cache, yet outweighs the cost of a Python call.
BULK_CELLS = 400_000  # better still for a pass that allocates nothing


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a table. The arrays may be the user's own, so never write into them."""

    rows: slice | Indices  # where they stand in the table
    values: Array  # (rows, columns) with NaN in each gap that has not been filled
    weights: Array | None  # (rows,)
    gaps: Mask | None = None  # (rows, columns) the cells that have been filled, if any


class Workers(Protocol):
    """Other processes that hold a table in chunks, and cut those into blocks of `height` rows."""

    def merged(self, work: Work[Any], merge: Callable[[Any, Any], Any], height: int) -> Any:
        """Do the work on each chunk, and merge the results there."""

    def each(self, work: Work[Any], height: int) -> Iterator[Any]:
        """Do the work on each chunk, and fetch the results in order."""

    def of_rows(self, rows: Indices) -> "Workers":
        """The same for a view of these ascending rows."""


class Table(ABC):
    """Rows of numbers, read a block at a time."""

    names: Sequence[str]
    shape: tuple[int, int]
    weights: Array | None = None  # (rows,) summing to the number of rows
    precision: float = EPS  # the relative rounding of the values as they were given
    in_memory: bool = True  # False where a pass is dear, and results for each row go to disk
    product_cost: float = 1  # of a product with a thin matrix, relative to a dense table's
    block_cells: int = BLOCK_CELLS
    workers: Workers | None = None  # If set, passes run there, so their functions are pickled.

    @abstractmethod
    def read(self, rows: slice | Indices) -> Block:
        """Return the given rows."""

    @property
    def bulk_rows(self) -> int:
        """Rows per block for a pass that reuses its buffer. It stays a small part of the table."""
        return min(BULK_CELLS // max(self.shape[1], 1), self.shape[0] // 64)

    @property
    def has_cheap_products(self) -> bool:
        """Whether several products and sums cost less than one pass over the blocks."""
        return self.product_cost < 1

    def require_dense(self, work: str, place: str, remedy: str) -> None:
        """Refuse `work` that needs every cell in memory, unless the table holds them all."""
        return

    def reduce(
        self,
        summarise: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        least_rows: int = 1,
    ) -> Summary:
        """Summarise each block, and merge the summaries in row order.

        Raise `least_rows` where a summary is so large that small blocks would waste time.
        """

        def reduce_run(run: Iterable[slice]) -> Summary:
            return reduce(merge, (summarise(self.read(rows)) for rows in run))

        if self.workers is not None:
            merged: Summary = self.workers.merged(reduce_run, merge, self._height(least_rows))
            return merged
        if self.shape[0] <= self._height(least_rows):
            return summarise(self.read(slice(0, self.shape[0])))
        return reduce(merge, self._each(reduce_run, self._runs(least_rows)))

    def map(self, function: Callable[[Block], NDArray[Any]], least_rows: int = 1) -> NDArray[Any]:
        """Stack what `function` gives for each block: one entry or one row for each row.

        Of a table that is not in memory, a long result lies on disk too, and is read-only.
        """
        return self._stacked(function, least_rows, on_disk=not self.in_memory)

    def times(self, thin: Array, center: Array | None = None) -> Array:
        """Return (table − center) @ thin."""
        centre = Centring(center)
        least_rows = max(2 * thin.shape[1], self.bulk_rows)
        return self.map(lambda block: centre(block.values) @ thin, least_rows)

    def normal_times(
        self, thin: Array, center: Array | None = None, halfway: Array | None = None
    ) -> Array:
        """Return Aᵀ W A thin in one pass, for A = table − center and the row weights W.

        If it is given, `halfway` receives A @ thin.
        """
        centre = Centring(center)

        def product(block: Block) -> Array:
            values = centre(block.values)
            projected = (thin.T @ values.T).T  # BLAS is a fifth faster this way round.
            if halfway is not None:
                halfway[block.rows] = projected
            if block.weights is not None:
                projected *= block.weights[:, None]
            return np.asarray(values.T @ projected)

        total: Array = self.reduce(product, iadd, max(8 * thin.shape[1], self.bulk_rows))
        return total

    def transposed_times(self, thin: Array) -> Array:
        """Return table.T @ thin."""
        return self.reduce(
            lambda block: block.values.T @ thin[block.rows], np.add, least_rows=8 * thin.shape[1]
        )

    def row_squares(self, center: Array, scale: Array) -> Array:
        """Return the squared length of each row of (table − center) / scale."""

        def squares(block: Block) -> Array:
            values = block.values - center
            values /= scale
            return np.asarray(np.einsum("ij,ij->i", values, values))

        return self.map(squares)

    def count_in_rows(self, test: Callable[[Array], Mask], columns: Indices) -> Indices:
        """Count each row's cells that pass `test`, among the ascending `columns`."""
        return self.map(lambda block: test(columns_of(block.values, columns)).sum(axis=1))

    def extremes(self) -> tuple[Array, Array]:
        """Return each column's lowest and highest value, or NaN if it has none."""
        return self.reduce(
            lambda block: (np.fmin.reduce(block.values), np.fmax.reduce(block.values)),
            lambda first, second: (np.fmin(first[0], second[0]), np.fmax(first[1], second[1])),
        )

    def group_sums(self, groupings: Sequence[Grouping], center: Array) -> Array:
        """Add up the weighted rows of table − center: one row for each group of each grouping."""

        def sums(block: Block) -> Array:
            values = block.values - center
            weights = np.ones(len(values)) if block.weights is None else block.weights
            return np.vstack(
                [
                    group_sums(rows_of(codes, block.rows), values, weights, size)
                    for codes, size in groupings
                ]
            )

        total: Array = self.here().reduce(sums, iadd, sum(size for _, size in groupings))
        return total

    def standardised(self, center: Array | None, scale: Array | None) -> "Table":
        """Return a view of (table − center) / scale. None leaves that part out."""

        def standardise(block: Block) -> Block:
            if center is None:
                return block if scale is None else replace(block, values=block.values / scale)
            values = block.values - center
            if scale is not None:
                values /= scale
            return replace(block, values=values)

        return self.prepared(standardise)

    def to_array(self) -> Array:
        """Return every value at once, for a table that is known to fit in memory."""
        return self._stacked(lambda block: block.values, 1, on_disk=False)

    def transposed(self) -> "Table":
        """Swap rows and columns."""
        return DenseTable(self.map(lambda block: block.values).T)

    def here(self) -> "Table":
        """The same table without workers, for a pass that reads another entry for each row."""
        twin = copy(self)
        twin.workers = None
        return twin

    def take(self, rows: Indices) -> "Table":
        """Return a view of the given rows, with their weights rescaled."""
        return _Subset(self, rows)

    def sample_rows(self, count: int, seed: int) -> Indices:
        """Draw at most `count` positions without replacement, in row order."""
        if count >= self.shape[0]:
            return np.arange(self.shape[0])
        return np.sort(np.random.default_rng(seed).choice(self.shape[0], count, replace=False))

    def sample(self, count: int, seed: int) -> "Table":
        """Return the rows that `sample_rows` draws."""
        return self if count >= self.shape[0] else self.take(self.sample_rows(count, seed))

    def prepared(
        self, prepare: Callable[[Block], Block], names: Sequence[str] | None = None
    ) -> "Table":
        """Return a view that passes each block through `prepare` as it is read."""
        return _Prepared(self, prepare, self.names if names is None else names)

    def _stacked(
        self, function: Callable[[Block], NDArray[Any]], least_rows: int, on_disk: bool
    ) -> NDArray[Any]:
        if self.workers is not None:
            parts = self.workers.each(
                lambda run: np.concatenate([function(self.read(rows)) for rows in run]),
                self._height(least_rows),
            )
            return assembled(([part] for part in parts), self.shape[0], on_disk)[0]
        runs = self._runs(least_rows)
        if len(runs) == len(runs[0]) == 1:
            return function(self.read(runs[0][0]))
        probe = function(self.read(slice(0, 1)))
        result = Spool((self.shape[0], *probe.shape[1:]), probe.dtype, on_disk)

        def map_run(run: Iterable[slice]) -> None:
            for rows in run:
                result[rows] = function(self.read(rows))

        self._each(map_run, runs)
        return result.finished()

    def _each(
        self, work: Callable[[Iterable[slice]], Summary], runs: list[list[slice]]
    ) -> list[Summary]:
        """Work through each run on a thread of its own."""
        if self.in_memory:
            return in_parallel(work, runs)
        with passing(self.shape[0]) as progress:
            return in_parallel(lambda run: work(progress.counting(run)), runs)

    def _height(self, least_rows: int) -> int:
        return max(self.block_cells // max(self.shape[1], 1), least_rows, 1)

    def _runs(self, least_rows: int) -> list[list[slice]]:
        """Cut the rows into blocks, and deal those into one unbroken run for each thread."""
        rows, height = self.shape[0], self._height(least_rows)
        if rows <= height:
            return [[slice(0, rows)]]
        blocks = -(-rows // height)
        workers = min(cores(), blocks)
        each = -(-blocks // workers)
        edges = [rows * block // (each * workers) for block in range(each * workers + 1)]
        slices = [slice(a, b) for a, b in pairwise(edges) if a < b]
        return [slices[start : start + each] for start in range(0, len(slices), each)]


class DenseTable(Table):
    """A table over an array of any numeric type and order, in memory or mapped from a file."""

    def __init__(
        self,
        values: NDArray[Any],
        names: Sequence[str] | None = None,
        weights: Array | None = None,
    ) -> None:
        self._values, self.in_memory = values, not is_paged(values)
        self.shape = (values.shape[0], values.shape[1])
        self.names = PositionalNames(self.shape[1]) if names is None else names
        self.weights, self.precision = rescaled(weights), precision_of(values.dtype)

    def read(self, rows: slice | Indices) -> Block:
        values = np.asarray(rows_of(self._values, rows), dtype=np.float64)
        return Block(rows, values, None if self.weights is None else self.weights[rows])

    def to_array(self) -> Array:
        return np.asarray(self._values, dtype=np.float64)

    def transposed(self) -> Table:
        return DenseTable(self._values.T)


@dataclass(frozen=True)
class PositionalNames(Sequence[str]):
    """x0, x1, ... for the columns of a bare array, made only when they are asked for."""

    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        position = range(self.size)[index]
        return [f"x{i}" for i in position] if isinstance(position, range) else f"x{position}"


class _Subset(Table):
    def __init__(self, source: Table, rows: Indices) -> None:
        self._source, self._rows = source, rows
        self.names, self.precision = source.names, source.precision
        self.in_memory = source.in_memory
        # Workers read whole chunks, which does not pay for a sample.
        if source.workers and 2 * len(rows) > source.shape[0] and (rows[1:] > rows[:-1]).all():
            self.workers = source.workers.of_rows(rows)
        self.shape = (len(rows), source.shape[1])
        self.weights = None if source.weights is None else rescaled(source.weights[rows])

    def read(self, rows: slice | Indices) -> Block:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self._source.read(rows_of(self._rows, rows)), rows=rows, weights=weights)


class _Prepared(Table):
    def __init__(
        self, source: Table, prepare: Callable[[Block], Block], names: Sequence[str]
    ) -> None:
        self._source, self._prepare, self.workers = source, prepare, source.workers
        self.names, self.weights, self.precision = names, source.weights, source.precision
        self.shape, self.in_memory = (source.shape[0], len(names)), source.in_memory

    def read(self, rows: slice | Indices) -> Block:
        return self._prepare(self._source.read(rows))

    def require_dense(self, work: str, place: str, remedy: str) -> None:
        self._source.require_dense(work, place, remedy)


def rescaled(weights: Array | None) -> Array | None:
    return None if weights is None else weights / weights.mean()


def precision_of(dtype: DTypeLike) -> float:
    """The relative rounding of values that were given in this type."""
    kind: Any = np.dtype(dtype)
    return max(float(np.finfo(kind).eps), EPS) if kind.kind == "f" else EPS


def columns_of(values: Array, positions: Indices) -> Array:
    """Select ascending positions, without a copy if they are neighbours."""
    if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
        return values[:, positions[0] : positions[-1] + 1]
    return values[:, positions]

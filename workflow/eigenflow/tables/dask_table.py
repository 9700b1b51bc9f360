"""A table whose passes run on Dask: each task takes one chunk through the usual block summaries."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import reduce
from types import NoneType
from typing import Any, Self

import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from eigenflow.arrays import Array, Indices, unmasked
from eigenflow.errors import InputError
from eigenflow.progress import passing
from eigenflow.tables.table import Block, PositionalNames, Table, Work, precision_of
from eigenflow.threads import using_cores

FETCHED_ROWS = 1_000_000  # Results for about so many rows come to the client at once.
MERGED_AT_ONCE = 16

# The first row and the values of the chunk that this task works on.
_in_hand: ContextVar[tuple[int, NDArray[Any]] | None] = ContextVar("in_hand", default=None)


@dataclass(frozen=True, eq=False)
class DaskWorkers:
    chunks: Sequence[Any]  # delayed arrays of whole rows
    starts: Indices  # (chunks,) where each begins in the table that they make up
    edges: Indices  # (chunks + 1,) the same in the view that is read, and its end
    scheduler: Any = None  # None for Dask's current one

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A table travels to the workers without its graph."""
        return NoneType, ()

    def of_rows(self, rows: Indices) -> Self:
        return replace(self, edges=np.searchsorted(rows, self.edges))

    def merged(self, work: Work[Any], merge: Callable[[Any, Any], Any], height: int) -> Any:
        tasks = list(self._tasks(work, height).values())
        while len(tasks) > 1:
            starts = range(0, len(tasks), MERGED_AT_ONCE)
            tasks = [delayed(_merge)(merge, *tasks[at : at + MERGED_AT_ONCE]) for at in starts]
        return compute(*tasks, scheduler=self.scheduler)[0]

    def each(self, work: Work[Any], height: int) -> Iterator[Any]:
        waves: dict[int, list[Any]] = {}
        for start, task in self._tasks(work, height).items():
            waves.setdefault(start // FETCHED_ROWS, []).append(task)
        with passing(int(self.edges[-1])) as progress:
            for wave in waves.values():
                for result in compute(*wave, scheduler=self.scheduler):
                    progress.advance(len(result))
                    yield result

    def _tasks(self, work: Work[Any], height: int) -> dict[int, Any]:
        """A task for each chunk that has rows, by the first of them."""
        shared, errors = delayed([work], traverse=False), np.geterr()
        spans = zip(self.chunks, self.starts.tolist(), self.edges, self.edges[1:], strict=False)
        return {
            int(low): delayed(_run)(shared, chunk, start, range(low, high, height), errors)
            for chunk, start, low, high in spans
            if low < high
        }


class DaskTable(Table):
    """`nearby` gives the client the few rows that it reads itself, such as samples."""

    in_memory = False

    def __init__(
        self,
        chunks: Sequence[Any],
        heights: Sequence[int],
        names: Sequence[str],
        nearby: Callable[[slice | Indices], NDArray[Any]],
        scheduler: Any = None,
    ) -> None:
        edges = np.cumsum([0, *heights])
        self.names, self.shape, self._nearby = names, (int(edges[-1]), len(names)), nearby
        self.workers = DaskWorkers(chunks, edges[:-1], edges, scheduler)

    @classmethod
    def of_array(cls, array: Any, names: Sequence[str] | None) -> Self:
        chunks = whole_rows(_measured(array))
        width = chunks.shape[1]
        table = cls(
            list(chunks.to_delayed().ravel()),
            chunks.chunks[0],
            names if names is not None and len(names) == width else PositionalNames(width),
            lambda rows: chunks[rows].compute(),
        )
        table.precision = precision_of(array.dtype)
        return table

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_nearby": None}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def read(self, rows: slice | Indices) -> Block:
        if (held := _in_hand.get()) is None:
            if hasattr(values := self._nearby(rows), "tocsr"):
                raise InputError(
                    "The chunks of this Dask array are sparse.",
                    remedy="Pass one SciPy matrix, or make each chunk dense with map_blocks.",
                )
        elif isinstance(rows, slice):
            values = held[1][rows.start - held[0] : rows.stop - held[0]]
        else:
            values = held[1][rows - held[0]]
        weights = None if self.weights is None else self.weights[rows]
        return Block(rows, np.asarray(unmasked(values), dtype=np.float64), weights)


def whole_rows(array: Any) -> Any:
    return array if array.numblocks[1] == 1 else _measured(array).rechunk({0: "auto", 1: -1})


def _measured(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def lazily(function: Callable[[NDArray[Any]], Array], array: Any, width: int) -> Any:
    """Return a Dask array of the `width` numbers that `function` gives for each row."""
    chunks = whole_rows(array)
    return chunks.map_blocks(
        lambda rows: function(rows) if len(rows) else np.empty((0, width)),
        chunks=(chunks.chunks[0], (width,)),
        meta=np.empty((0, 0)),
    )


def _run(
    work: list[Work[Any]], chunk: NDArray[Any], start: int, rows: range, errors: dict[str, Any]
) -> Any:
    token = _in_hand.set((start, chunk))
    try:
        with np.errstate(**errors), using_cores(1):
            return work[0](slice(at, min(at + rows.step, rows.stop)) for at in rows)
    finally:
        _in_hand.reset(token)


def _merge(merge: Callable[[Any, Any], Any], first: Any, *others: Any) -> Any:
    # Merging adds in place, and after a worker's death Dask may use the first summary again.
    return reduce(merge, others, copy.deepcopy(first))

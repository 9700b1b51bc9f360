"""Reading the analysed values again from Parquet parts, a chunk at a time, as workers do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Indices
from eigenflow.readers.columns import Plan, convert_batch
from eigenflow.readers.grid import Batch
from eigenflow.readers.origin import Origin
from eigenflow.readers.texts import described
from eigenflow.readers.typed import scanned_rows, typed_grid


@dataclass(frozen=True, eq=False)
class Chunk:
    path: Path
    start: int
    count: int
    removed: Indices  # rows that the dataset lacks, counted from `start`

    @property
    def height(self) -> int:
        return self.count - len(self.removed)


def chunks_of(origin: Origin, paths: Sequence[Path], width: int) -> Iterator[Chunk]:
    step, first = scanned_rows(width), 0
    for path, rows in zip(paths, origin.rows, strict=True):
        for start in range(0, rows, step):
            count = min(step, rows - start)
            low, high = np.searchsorted(origin.removed, [first, first + count])
            yield Chunk(path, start, count, origin.removed[low:high] - first)
            first += count


@dataclass(frozen=True, eq=False)
class ChunkReader:
    variables: Sequence[str]
    levels: Mapping[str, tuple[str, ...]]
    mark: str | None
    codes: tuple[str, ...]

    def __call__(self, chunk: Chunk) -> Array:
        scan = pl.scan_parquet(chunk.path, glob=False)
        position = {name: at for at, name in enumerate(scan.collect_schema().names())}
        wanted = scan.select(pl.nth([position[name] for name in self.variables]))
        cells = typed_grid(wanted.slice(chunk.start, chunk.count).collect(), chunk.path).cells
        numeric = tuple(name for name in self.variables if name not in self.levels)
        plan = Plan(numeric, tuple(self.levels), self.mark, self.codes)
        table = convert_batch(Batch(cells, np.arange(chunk.count)), self.variables, plan, "")
        values = table.values
        if self.levels:
            coded = {
                name: replace(text, levels=self.levels[name]).codes(slice(None))
                for name, text in described(table.texts, self.codes).items()
            }
            columns = [coded[own] if own in coded else table.numbers(own) for own in self.variables]
            values = np.stack(columns).T
        return np.delete(values, chunk.removed, axis=0) if len(chunk.removed) else values

"""What a step sees of the output folder: its own work, and that of the steps before it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from polars.io.plugins import register_io_source

from eigenflow.arrays import Indices
from eigenflow.errors import ExplainedError
from eigenflow.findings import Finding
from eigenflow.nested import merged
from eigenflow.store.columns import WINDOW_ROWS, Column, columns_in
from eigenflow.store.layout import PUBLIC_FILES, PUBLIC_TABLES
from eigenflow.store.records import read_record, write_record
from eigenflow.tables.table import Table

Record = TypeVar("Record")
Spread = Callable[[Any], Table]  # gives a dataset as a table whose passes run on a cluster


@dataclass(frozen=True, eq=False)
class Swept:
    """A variant of a sweep, with its results or the reason why it has none."""

    name: str
    shown: dict[str, str]  # each swept key's value, as text
    same_file: bool  # whether it reads the main analysis's table
    store: "Store"
    failure: ExplainedError | None


class Store:
    """Results are frozen dataclasses, and are found by their class."""

    def __init__(
        self,
        folder: Path,
        upstream: Sequence[Path] = (),
        variants: Sequence[Swept] = (),
        spread: Spread | None = None,
    ) -> None:
        self.variants, self.spread = variants, spread
        self._folder = folder
        self._visible = [*upstream, folder]

    def write(self, record: Any) -> None:
        """Store a result. For later steps it hides any earlier one of its class."""
        write_record(self._folder / f"{type(record).__name__}.json", record)

    def find(self, kind: type[Record], frames: bool = True) -> Record | None:
        """Return the latest result of this class, or None if no step stored one."""
        paths = self._each(f"{kind.__name__}.json")
        return read_record(paths[-1], kind, frames) if paths else None

    def read(self, kind: type[Record], frames: bool = True) -> Record:
        """Without `frames`, its frames and series are left empty, for `columns` to read."""
        record = self.find(kind, frames)
        if record is None:
            raise LookupError(f"No earlier step stored a {kind.__name__}.")
        return record

    def columns(
        self, kind: type, field: str, positions: Indices | None = None
    ) -> dict[str, Column]:
        """The columns of a result's frame or series, which stay on disk."""
        return columns_in(self._each(f"{kind.__name__}.{field}.parquet")[-1], positions)

    def write_table(self, name: str, frame: pl.DataFrame) -> None:
        """Store a table that is published under `name`, such as 'pca/scores'."""
        self.write_table_in_pieces(name, [frame])

    def write_table_in_pieces(self, name: str, pieces: Iterable[pl.DataFrame]) -> None:
        path = self._folder / PUBLIC_TABLES / f"{name}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        rest = iter(pieces)
        first = list(islice(rest, 2))
        table = first[0].lazy()
        if len(first) > 1:
            table = register_io_source(lambda *_: chain(first, rest), schema=first[0].schema)
        table.sink_parquet(path, compression="lz4", row_group_size=WINDOW_ROWS)

    def table_names(self) -> list[str]:
        """The tables written so far, in the order of their steps."""
        return [
            path.relative_to(root).with_suffix("").as_posix()
            for root in self._each(PUBLIC_TABLES)
            for path in sorted(root.rglob("*.parquet"))
        ]

    def table_file(self, name: str) -> Path:
        return self._each(f"{PUBLIC_TABLES}/{name}.parquet")[-1]

    def scan_table(self, name: str) -> pl.LazyFrame:
        """For those who need little of a table that may be long."""
        return pl.scan_parquet(self.table_file(name), glob=False)

    def table_columns(self, name: str) -> dict[str, Column]:
        return columns_in(self.table_file(name))

    def public_file(self, name: str) -> Path:
        """Where to write a file that is published as it is, such as 'figures/scree.svg'."""
        path = self._folder / PUBLIC_FILES / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def read_file(self, name: str) -> bytes:
        return self._each(f"{PUBLIC_FILES}/{name}")[-1].read_bytes()

    def write_findings(self, findings: Iterable[Finding]) -> None:
        self.write_summary({"findings": [asdict(finding) for finding in findings]})

    def write_summary(self, part: Mapping[str, Any]) -> None:
        """Add plain JSON values to summary.json. Mappings merge and lists are extended."""
        self._add("summary.json", part)

    def write_choices(self, choices: Mapping[str, Any]) -> None:
        """Record what `auto` came to, by dotted key, for provenance.json."""
        self._add("choices.json", choices)

    def summary(self) -> dict[str, Any]:
        return _gathered(self._each("summary.json"))

    def findings(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.summary().get("findings", [])]

    def choices(self) -> dict[str, Any]:
        return _gathered(self._each("choices.json"))

    def _each(self, name: str) -> list[Path]:
        return [path for folder in self._visible if (path := folder / name).exists()]

    def _add(self, name: str, part: Mapping[str, Any]) -> None:
        path = self._folder / name
        content = merged(_gathered([path] if path.exists() else []), part, extend_lists=True)
        path.write_text(json.dumps(content, allow_nan=False), encoding="utf-8")


def _gathered(paths: Iterable[Path]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for path in paths:
        content = merged(content, json.loads(path.read_bytes()), extend_lists=True)
    return content

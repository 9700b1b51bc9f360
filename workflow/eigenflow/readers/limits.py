"""The largest inputs that are accepted. Each is checked before the memory is spent."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

import psutil

from eigenflow.errors import InputError

MOST_COLUMNS = 1_000_000
MOST_LEVELS = 1_000
MOST_WORKBOOK_BYTES = 2 * 10**9
MOST_SHEET_CELLS = 100_000_000
COPIES = 4  # A run in memory takes up to this many times its table: the file, the values, results.
RESULT_COLUMNS = 8  # However narrow a table is, each row has an id, scores and distances.


@dataclass(frozen=True)
class Memory:
    """What a table may take."""

    size: int
    streams: bool = False  # whether a table that does not fit may lie on disk
    parts: int = 1  # the files that share it

    @classmethod
    def of(cls, setting: int | str = "auto") -> Self:
        total = min([psutil.virtual_memory().total, *container_limits()])
        return cls(total // 2 if isinstance(setting, str) else min(setting, total))

    def streams_bytes(self, size: int) -> bool:
        """Whether one part of this size is read from disk piece by piece."""
        return self.streams and COPIES * self.parts * size > self.size

    def streams_shape(self, rows: int, columns: int) -> bool:
        return self.streams_bytes(8 * rows * (columns + RESULT_COLUMNS))

    def check_bytes(self, size: int, what: str, place: str) -> None:
        if size > self.size:
            raise InputError(
                f"{what} would take more than the {self.size / 1e6:,.4g} MB that a table may take.",
                place=place,
                remedy="Raise compute.memory if the machine has more, or analyse a part.",
            )

    def check_shape(self, rows: int, columns: int, place: str) -> None:
        self.check_width(columns, place)
        self.check_bytes(8 * rows * columns, f"{rows:,} rows of {columns:,} columns", place)

    def check_width(self, columns: int, place: str) -> None:
        if columns > MOST_COLUMNS:
            raise InputError(
                f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.",
                place=place,
                remedy="Save it with a row for each variable, and set data.variables_in to rows.",
            )


def container_limits(root: Path = Path("/")) -> list[int]:
    """The memory limits of this process's control group, and of the groups above it."""
    limits, groups = [], root / "sys/fs/cgroup"
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, name = line.split(":", 2)
        own = PurePosixPath(name.lstrip("/"))
        # Version 2 names no controller, and writes 'max' where there is no limit.
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):
                limits.append(int((groups / controllers / group / file).read_text()))
    return limits

"""Which reader opens which file."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers.delimited import open_text
from eigenflow.readers.grid import Grid, Layout, LooseGrid
from eigenflow.readers.layout import find_layout
from eigenflow.readers.limits import Memory
from eigenflow.readers.origin import PARQUET
from eigenflow.readers.sheets import open_sheet
from eigenflow.readers.typed import (
    STATISTICS_READERS,
    TypedGrid,
    open_array,
    open_feather,
    open_parquet,
    open_statistics,
)

Opener = Callable[[Path, DataSettings, Memory], LooseGrid | TypedGrid]

# Any other file is taken for delimited text.
FORMATS: dict[str, Opener] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_sheet),
    **dict.fromkeys(PARQUET, open_parquet),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), open_feather),
    **dict.fromkeys(STATISTICS_READERS, open_statistics),
    ".npy": open_array,
}
_DAMAGED = (OSError, EOFError, ValueError, BadZipFile, zlib.error, pl.exceptions.PolarsError)


class NoRowsError(InputError):
    """A file holds no observation."""


def open_table(path: Path, data: DataSettings, memory: Memory) -> tuple[Grid, Layout]:
    """Open a file of any format, and find the table in it."""
    if path.stat().st_size == 0:
        raise NoRowsError("The file is empty.", path.name, "Export the table again.")
    with explaining_damage(path):
        grid = FORMATS.get(path.suffix.lower(), open_text)(path, data, memory)
    layout = grid.layout if isinstance(grid, TypedGrid) else find_layout(grid, data)
    if layout.last < layout.first or not layout.names:
        raise no_rows(grid.source)
    return grid, layout


@contextmanager
def explaining_damage(path: Path, *others: type[Exception]) -> Iterator[None]:
    """Turn what a library raises for a damaged file into an error of the input."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGED + others as error:
        reason = str(error).replace(str(path), path.name).strip().partition("\n")[0]
        raise InputError(
            f"The file cannot be read: {reason.rstrip('.')}.",
            place=path.name,
            remedy="Check that it is complete, has no password, and that its extension is right.",
        ) from error


def no_rows(source: str) -> InputError:
    return NoRowsError(
        "The table has no rows of data.", source, "Check the export, and data.header_row."
    )

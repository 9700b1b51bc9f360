"""`compute.scheduler`: the connection to a Dask scheduler, whose workers read the Parquet parts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from eigenflow.config import Settings
from eigenflow.errors import InputError
from eigenflow.readers.dataset import Dataset
from eigenflow.readers.origin import PARQUET
from eigenflow.sources import source_files
from eigenflow.store.store import Spread
from eigenflow.tables.table import Table

KEY = "compute.scheduler"


@contextmanager
def connected(settings: Settings) -> Iterator[Spread | None]:
    """Give the function that hands a dataset to the workers, or None without a scheduler."""
    address, data = settings.compute.scheduler, settings.data
    if address is None:
        yield None
        return
    paths = source_files(data.path)
    in_order = data.kind == "observations" and data.variables_in == "columns"
    if not in_order or any(path.suffix.lower() not in PARQUET for path in paths):
        raise InputError(
            "Workers read only Parquet files that have a row for each observation.",
            place=KEY,
            remedy="Save the table so, or leave the setting out: one machine streams it.",
        )
    try:
        from distributed import Client
    except ImportError as error:
        remedy = "Install it with: pip install 'eigenflow[dask]'"
        raise InputError("Running on a cluster needs the package Dask.", KEY, remedy) from error
    try:
        client: Any = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Check that it runs, and that the address reads like tcp://HOST:8786."
        raise InputError(f"The scheduler cannot be reached: {error}", KEY, remedy) from error
    with client:
        yield partial(_on_workers, client, paths)


def _on_workers(client: Any, paths: Sequence[Path], dataset: Dataset) -> Table:
    from dask.delayed import delayed

    from eigenflow.readers.parts import ChunkReader, chunks_of
    from eigenflow.tables.dask_table import DaskTable

    stored, origin = dataset.table(), dataset.origin
    if origin is None:  # Some variables come from data.annotations, and so are not in the parts.
        return stored
    read = delayed(
        ChunkReader(dataset.variables, dataset.levels, origin.mark, origin.codes).__call__
    )
    chunks = list(chunks_of(origin, paths, len(dataset.variables)))
    table = DaskTable(
        [read(delayed(chunk, traverse=False)) for chunk in chunks],
        [chunk.height for chunk in chunks],
        dataset.variables,
        lambda rows: stored.read(rows).values,
        client,
    )
    table.weights, table.precision = stored.weights, stored.precision
    return table

"""Small tables that are treated as large ones, and a comparison of two runs."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from eigenflow.readers import delimited, long_text, text_bytes, typed
from eigenflow.store import columns, export
from eigenflow.tables import paging, table
from support import planted, with_gaps

LITTLE = {"memory": 20_000}


def cut_small(monkeypatch):
    """Let some hundreds of rows make several pieces, windows, batches and blocks."""
    for module, name, value in [
        (paging, "PIECE_BYTES", 2_000),
        (columns, "WINDOW_ROWS", 256),
        (export, "EXPORTED_ROWS", 350),
        (typed, "SCANNED_CELLS", 4_000),
        (delimited, "BATCH_BYTES", 10_000),
        (text_bytes, "BATCH_BYTES", 10_000),
        (text_bytes, "BLOCK_BYTES", 1_000),
        (long_text, "SEARCHED_BYTES", 50),
        (table.Table, "block_cells", 2_000),
    ]:
        monkeypatch.setattr(module, name, value)


def survey(rows=700, gaps=0.0):
    rng = np.random.default_rng(3)
    values = with_gaps(planted(rows, 8, rank=2) + 30, gaps)
    frame = pl.DataFrame(values, [f"v{at}" for at in range(8)], orient="row").fill_nan(None)
    return frame.select(
        pl.Series("id", [f"participant_number_{row}" for row in range(rows)]),
        pl.all(),
        group=pl.Series(rng.choice(["north", "south", "=east", None], rows).tolist()),
        age=pl.Series(with_gaps(rng.normal(40, 9, rows), 0.1)).fill_nan(None),
        weight=rng.uniform(0.5, 2, rows),
    )


def assert_same_results(found, expected):
    assert found.table_names() == expected.table_names()
    for name in expected.table_names():
        # A factor model is as exact as its optimiser.
        tolerance = 1e-6 if name.startswith("factors/") else 1e-9
        ours, theirs = found.scan_table(name).collect(), expected.scan_table(name).collect()
        assert_frame_equal(ours, theirs, rel_tol=tolerance, abs_tol=tolerance)
    assert found.findings() == expected.findings()
    assert found.summary()["data"] == expected.summary()["data"]
    assert found.summary()["pca"]["solver"] == expected.summary()["pca"]["solver"]


def paged(values):
    """The same values on disk. It needs `cut_small` and `spilling_to`."""
    spool = paging.Spool(values.shape, values.dtype, on_disk=True)
    spool[0 : len(values)] = values
    return spool.finished()

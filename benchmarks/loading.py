"""Loading a table, roles and checks included, beside polars' bare reading of the same file."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import components_over_noise, heading, row, seconds

from eigenflow.config import DataSettings
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load

GERMAN = {"separator": ";", "decimal_comma": True}


def compare(work, path, expected, within=None, options=None, **settings):
    data = DataSettings(path=path, **settings)
    assert np.array_equal(load(data, Memory.of()).dataset.values, expected, equal_nan=True)
    ours = seconds(lambda: load(data, Memory.of()))
    theirs = seconds(lambda: pl.read_csv(path, **options or {}))
    to_array = seconds(lambda: pl.read_csv(path, **options or {}).to_numpy())
    notes = f"{ours / to_array:.2f}× the time of read_csv and to_numpy"
    row(work, "polars.read_csv", ours, theirs, within=within, notes=notes)


def main(folder):
    heading("Loading")
    path = folder / "table.csv"
    tall = components_over_noise(1_000_000, 50).round(4)
    pl.DataFrame(tall).write_csv(path)
    compare("1,000,000 × 50 CSV", path, tall, within=1.5)
    pl.DataFrame(tall).write_csv(path, **GERMAN)
    compare("The same with decimal commas", path, tall, within=2.5, options=GERMAN)

    wide = components_over_noise(200, 20_000).round(4)
    pl.DataFrame(wide).write_csv(path)
    compare("200 × 20,000 CSV", path, wide)
    pl.DataFrame(wide.T).write_csv(path)
    compare("The same with variables in rows", path, wide, variables_in="rows")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

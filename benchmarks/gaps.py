"""What gaps cost: the same table with and without them, in Python and from the command."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import EIGENFLOW, command, components_over_noise, heading, row, seconds

import eigenflow as ef

CASES = [(100_000, 100, 0.05), (100_000, 100, 0.3), (1_000_000, 100, 0.05), (200, 20_000, 0.3)]


def fit_seconds(table):
    return seconds(lambda: ef.pca(table, standardize=True, n_components=10), repeats=2)


def run_seconds(table):
    with tempfile.TemporaryDirectory() as name:
        data = Path(name) / "data.parquet"
        pl.DataFrame(table).fill_nan(None).write_parquet(data, compression="lz4")
        return command([*EIGENFLOW, "run", data, "--out", Path(name) / "out", "--until", "pca"])[0]


def main(cases):
    heading("Gaps")
    for rows, columns, share in cases:
        whole = components_over_noise(rows, columns)
        gappy = np.where(np.random.default_rng(1).random(whole.shape) < share, np.nan, whole)
        size = f"{rows:,} × {columns:,}, {share:.0%} gaps"
        ours, complete = fit_seconds(gappy), fit_seconds(whole)
        row(f"`ef.pca`, {size}", "no gaps", ours, complete, within=3)
        if rows <= 100_000:
            work = f"`eigenflow run --until pca`, {size}"
            row(work, "no gaps", run_seconds(gappy), run_seconds(whole), within=3)


if __name__ == "__main__":
    main([CASES[int(at)] for at in sys.argv[1:]] or CASES)

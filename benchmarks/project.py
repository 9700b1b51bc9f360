"""Scoring a million new rows, beside reading them."""

import sys
import tempfile
from pathlib import Path

import polars as pl
from harness import EIGENFLOW, command, components_over_noise, heading, row, seconds

from eigenflow.config import DataSettings
from eigenflow.readers.dataset import Dataset
from eigenflow.readers.loading import load_new_rows
from eigenflow.running.project import project_file, project_rows
from eigenflow.store.model import read_model

ROWS, COLUMNS = 1_000_000, 50


def main(folder):
    frame = pl.DataFrame(components_over_noise(ROWS, COLUMNS).round(4))
    fitted, new, results = folder / "fitted.csv", folder / "new.csv", folder / "results"
    frame.head(5_000).write_csv(fitted)
    frame.write_csv(new)
    command([*EIGENFLOW, "run", fitted, "--out", results, "--until", "factors"])
    heading(f"Projecting {ROWS:,} × {COLUMNS} from CSV")
    model, ids = read_model(results), pl.int_range(ROWS, eager=True).cast(str)
    dataset = Dataset("new", tuple(frame.columns), frame.to_numpy(), ids, pl.DataFrame())
    scoring = seconds(lambda: project_rows(model, dataset), repeats=2)
    row("Scoring alone", "`polars.read_csv`", scoring, seconds(lambda: pl.read_csv(new)), within=1)
    data, names = DataSettings(path=new), model.recipe.columns
    loading = seconds(lambda: load_new_rows(data, names, {}), repeats=2)
    whole = seconds(lambda: project_file(results, new, folder / "out.csv"), repeats=2)
    row("Reading, scoring and writing a CSV", "our own reading", whole, loading, within=2)
    reading = command([sys.executable, "-c", f"import polars; polars.read_csv({str(new)!r})"])[0]
    for out in ("out.parquet", "out.csv"):
        took, peak = command([*EIGENFLOW, "project", results, new, "--out", folder / out])
        work, notes = f"`eigenflow project --out {out}`", f"{peak:,.0f} MB"
        row(work, "a script that only reads", took, reading, within=2, notes=notes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))

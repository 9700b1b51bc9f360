"""Each step and each function at a usual size, and at ten times the rows or the columns."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import EIGENFLOW, command, components_over_noise, seconds

import eigenflow as ef


def measurements(rows, columns):
    return pl.from_numpy(components_over_noise(rows, columns)).with_row_index("id", 1)


def items(rows, columns):
    values = components_over_noise(rows, columns)
    answers = np.clip(np.round((values - values.mean(axis=0)) / values.std(axis=0) + 3), 1, 5)
    return pl.from_numpy(answers.astype(np.int8))


def with_gaps(rows, columns):
    values = components_over_noise(rows, columns)
    values[np.random.default_rng(1).random(values.shape) < 0.3] = np.nan
    return pl.from_numpy(values).fill_nan(None)


def with_category(rows, levels):
    codes = np.random.default_rng(1).integers(levels, size=rows)
    return measurements(rows, 10).with_columns(site=pl.Series([f"s{code}" for code in codes]))


SHEET = ["--set", "data.annotations=sheet.csv"]
POLYCHORIC = ["--set", "factors.correlation=polychoric"]
MIXED = ["--set", "data.variables=[column*, site]"]
TABLES = {
    "10,000 × 50": (measurements, 10_000, 50, []),
    "100,000 × 50": (measurements, 100_000, 50, []),
    "10,000 × 500": (measurements, 10_000, 500, []),
    "200 × 2,000, sample sheet": (measurements, 200, 2_000, SHEET),
    "200 × 20,000, sample sheet": (measurements, 200, 20_000, SHEET),
    "2,000 × 2,000, sample sheet": (measurements, 2_000, 2_000, SHEET),
    "5,000 × 50 items, polychoric": (items, 5_000, 50, POLYCHORIC),
    "5,000 × 500 items, polychoric": (items, 5_000, 500, POLYCHORIC),
    "10,000 × 50, 30% gaps": (with_gaps, 10_000, 50, []),
    "100,000 × 50, 30% gaps": (with_gaps, 100_000, 50, []),
    "10,000 × 500, 30% gaps": (with_gaps, 10_000, 500, []),
    "10,000 rows, FAMD with 50 levels": (with_category, 10_000, 50, MIXED),
    "10,000 rows, FAMD with 500 levels": (with_category, 10_000, 500, MIXED),
}


def time_run(name, make, rows, width, options):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make(rows, width).write_csv(folder / "data.csv", float_precision=4)
        batches = [f"b{row % 4}" for row in range(rows)]
        pl.DataFrame({"id": range(1, rows + 1), "batch": batches}).write_csv(folder / "sheet.csv")
        total, memory = command([*EIGENFLOW, "run", "data.csv", *options], cwd=folder)
        logs = folder.glob("results/.eigenflow/logs/*/*")
        steps = sorted((float(log.read_text().split()[0]), log.parent.name) for log in logs)
    slowest = ", ".join(f"{step} {seconds:.1f}" for seconds, step in steps[:-5:-1])
    print(f"| {name} | {total:.1f} | {memory:,.0f} | {slowest} |", flush=True)


def function_seconds(rows, columns):
    table, ratings = components_over_noise(rows, columns), items(rows, columns).to_numpy()
    fit = ef.pca(table, standardize=True, n_components=10)
    calls = {
        "pca": lambda: ef.pca(table, standardize=True, n_components=10),
        "count_components": lambda: ef.count_components(fit, table),
        "interpret": lambda: ef.interpret(fit, table),
        "outliers": lambda: ef.outliers(fit, table),
        "bootstrap_pca": lambda: ef.bootstrap_pca(fit, table),
        "factor_analysis": lambda: ef.factor_analysis(table),
        "parallel_analysis": lambda: ef.parallel_analysis(table),
        "polychoric": lambda: ef.polychoric(ratings),
        "plot": lambda: ef.plot(fit, table),
    }
    return {name: seconds(call, repeats=2) for name, call in calls.items()}


def time_functions():
    shapes = [(10_000, 50), (100_000, 50), (10_000, 500)]
    times = [function_seconds(*shape) for shape in shapes]
    print(f"\n| Seconds | {' | '.join(f'{rows:,} × {columns}' for rows, columns in shapes)} |")
    print("|---|---|---|---|")
    for name in times[0]:
        print(f"| `ef.{name}` | {' | '.join(f'{each[name]:.2g}' for each in times)} |")


if __name__ == "__main__":
    print("\n## Growth\n\n| Table | Whole run (s) | Peak (MB) | Slowest steps (s) |")
    print("|---|---|---|---|")
    for name, table in TABLES.items():
        if all(word in name for word in sys.argv[1:]):
            time_run(name, *table)
    if not sys.argv[1:]:
        time_functions()

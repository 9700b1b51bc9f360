"""Interpretation beside FactoMineR, and what each default extra costs in PCA fits."""

import sys
from functools import partial

import numpy as np
from harness import components_over_noise, heading, r_seconds, row, seconds

import eigenflow as ef
from eigenflow.stats.components.component_nulls import table_null
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.outliers import find_outliers
from eigenflow.stats.components.pca import fit_spectrum
from eigenflow.stats.components.pca_bootstrap import auto_resamples, bootstrap_components
from eigenflow.stats.components.retention import against_null
from eigenflow.tables.table import DenseTable

SHAPES = [(150, 4), (2800, 25), (1_000_000, 50), (50_000, 200), (200, 20_000), (20_000, 5000)]


def beside_factominer(rows=50_000, columns=200):
    """Five components with every table, one supplementary number and one category, on each side."""
    table = components_over_noise(rows, columns)
    rng = np.random.default_rng(1)
    annotations = {"dose": rng.normal(size=rows), "batch": rng.choice(list("abcde"), rows)}
    ours = seconds(lambda: ef.interpret(ef.pca(table, True, n_components=5), table, annotations))
    theirs = r_seconds(
        f"library(FactoMineR); n <- {rows}; p <- {columns}; "
        "x <- matrix(rnorm(n * 8), n) %*% matrix(rnorm(8 * p), 8) + rnorm(n * p); "
        "d <- data.frame(x, dose = rnorm(n), batch = factor(sample(letters[1:5], n, TRUE)))",
        "PCA(d, ncp = 5, quanti.sup = p + 1, quali.sup = p + 2, graph = FALSE)",
        repeats=2,
    )
    row(f"Fit and interpret {rows:,} × {columns}", "FactoMineR::PCA", ours, theirs, faster=5)


def in_fits(rows, columns):
    table = DenseTable(components_over_noise(rows, columns, rank=min(8, columns // 2)))
    decompose = partial(fit_spectrum, table, center=True, scale=True, least=1, seed=0)
    fitted, fit_time = Fitted(decompose(), table, "unit"), seconds(decompose, 1)
    count = against_null(table_null(fitted, 0), 0).count
    for name, work in {
        "Retention": lambda: against_null(table_null(fitted, 0), 0),
        "Outliers": lambda: find_outliers(fitted, count, 0.01, 0),
        "Bootstrap": lambda: bootstrap_components(fitted, count, auto_resamples(rows, columns), 0),
    }.items():
        within = 3 if name == "Retention" and rows * columns > 1e6 else None
        notes = f"{count} components"
        row(
            f"{name}, {rows:,} × {columns:,}",
            "our PCA fit",
            seconds(work, 2),
            fit_time,
            within=within,
            notes=notes,
        )


if __name__ == "__main__":
    heading("Interpretation and diagnostics")
    beside_factominer()
    for shape in SHAPES[:-1] if "--quick" in sys.argv else SHAPES:
        in_fits(*shape)

"""Factor analysis beside scikit-learn and R. All our starts are included in our times."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import SHARED, components_over_noise, heading, r_seconds, row, seconds
from sklearn.decomposition import FactorAnalysis
from sklearn.preprocessing import StandardScaler

import eigenflow as ef


def maximum_likelihood(folder):
    table = components_over_noise(50_000, 200, rank=10)
    table.tofile(folder / "table")
    peer = FactorAnalysis(10, tol=1e-8, svd_method="lapack")
    ours = seconds(lambda: ef.factor_analysis(table, 10, "ml", "none"))
    theirs = seconds(lambda: peer.fit(StandardScaler().fit_transform(table)), repeats=1)
    fit = ef.factor_analysis(table, 10, "ml", "none")
    gap = np.abs(fit.uniquenesses - peer.noise_variance_).max()
    work = "ML, 50,000 × 200, 10 factors, unrotated"
    row(work, "scikit-learn", ours, theirs, faster=10, notes=f"uniquenesses within {gap:.0e}")
    load = f'x <- t(matrix(readBin("{folder / "table"}", "double", {table.size}), 200))'
    in_r = r_seconds(load, 'factanal(x, 10, rotation = "none")', repeats=2)
    row(work, "factanal", ours, in_r, faster=3, notes="ours with scores and reliability")


def questionnaire(folder):
    """bfi's complete rows, or ratings of the same shape where that file is absent."""
    if (source := SHARED / "reference" / "data" / "bfi.csv").exists():
        name, items = "bfi", pl.read_csv(source)[:, 1:26].drop_nulls()
    else:
        rng = np.random.default_rng(0)
        latent = np.repeat(rng.normal(size=(2436, 5)), 5, axis=1) + rng.normal(size=(2436, 25))
        name, items = "2,436 × 25 ratings", pl.DataFrame(np.digitize(latent, [-2, -1, 0, 1, 2]))
    items.write_csv(folder / "items.csv")
    load = f'x <- read.csv("{folder / "items.csv"}"); library(psych); library(GPArotation)'
    row(
        f"Parallel analysis, {name}, 100 draws",
        "psych::fa.parallel",
        seconds(lambda: ef.parallel_analysis(items, draws=100)),
        r_seconds(load, "fa.parallel(x, n.iter = 100, plot = FALSE)", repeats=1),
        faster=100,
    )
    row(
        f"Polychoric, {name}",
        "lavaan::lavCor",
        seconds(lambda: ef.polychoric(items)),
        r_seconds(f"{load}; library(lavaan)", "lavCor(x, ordered = names(x))", repeats=2),
        faster=10,
    )
    row(
        f"100 bootstrap fits, {name}",
        "psych::fa",
        seconds(lambda: ef.factor_analysis(items, 5, "minres", resamples=100)),
        r_seconds(load, "fa(x, 5, n.iter = 100)", repeats=1),
        faster=5,
        notes="minres and oblimin",
    )


if __name__ == "__main__":
    heading("Factor analysis")
    with tempfile.TemporaryDirectory() as scratch:
        maximum_likelihood(Path(scratch))
        questionnaire(Path(scratch))

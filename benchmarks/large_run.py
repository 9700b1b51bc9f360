"""A whole run on a 1,000,000 × 50 CSV, beside the script that users write today."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import EIGENFLOW, command, components_over_noise, heading, row

PCA_SCRIPT = """
import pandas as pd
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("data.csv", index_col="id")
values = StandardScaler().fit_transform(table)
pca = PCA(10)
scores = pca.fit_transform(values)
pd.DataFrame(scores, index=table.index).to_csv("scores.csv")
pd.Series(pca.explained_variance_).to_csv("eigenvalues.csv")
"""

REST_OF_SCRIPT = """
import matplotlib.pyplot as plt

factors = FactorAnalysis(8, rotation="varimax")
pd.DataFrame(factors.fit_transform(values), index=table.index).to_csv("factor_scores.csv")
for name, draw in {
    "scree": lambda: plt.plot(pca.explained_variance_ratio_),
    "scores": lambda: plt.scatter(scores[:, 0], scores[:, 1], s=1),
    "pattern": lambda: plt.imshow(factors.components_.T),
}.items():
    plt.figure()
    draw()
    plt.savefig(f"{name}.png")
"""


def compare(folder, work, out, options, script, faster):
    ours, our_memory = command([*EIGENFLOW, "run", "data.csv", "--out", out, *options], cwd=folder)
    theirs, their_memory = command([sys.executable, "-c", script], cwd=folder)
    found = pl.read_csv(folder / out / "pca" / "eigenvalues.csv")
    # StandardScaler divides by n, so its eigenvalues are larger by n / (n − 1).
    expected = pl.read_csv(folder / "eigenvalues.csv")["0"].to_numpy() * (1 - 1e-6)
    error = np.abs(found["eigenvalue"].to_numpy()[:10] / expected - 1).max()
    notes = f"eigenvalues within {error:.0e}; {our_memory:,.0f} MB against {their_memory:,.0f} MB"
    row(work, "pandas + scikit-learn script", ours, theirs, faster=faster, notes=notes)


if __name__ == "__main__":
    heading("A 1,000,000 × 50 CSV, from the command")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        frame = pl.from_numpy(components_over_noise(1_000_000, 50)).with_row_index("id", 1)
        frame.write_csv(folder / "data.csv", float_precision=4)
        del frame
        compare(folder, "`eigenflow run`", "all", [], PCA_SCRIPT + REST_OF_SCRIPT, 5)
        compare(folder, "`eigenflow run --until pca`", "pca", ["--until", "pca"], PCA_SCRIPT, 2)

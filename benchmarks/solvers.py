"""`ef.pca` on dense tables, beside its peers. Arguments choose among `SECTIONS`."""

import sys
import timeit
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from harness import (
    components_over_noise,
    heading,
    peak_megabytes,
    r_seconds,
    row,
    seconds,
    with_spectrum,
)
from scipy.sparse.linalg import eigsh
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import eigenflow as ef

LAYOUTS = {
    "C order": np.asarray,
    "Fortran order": np.asfortranarray,
    "pandas": pd.DataFrame,
    "polars": partial(pl.from_numpy, orient="row"),
}
SPECTRA = {
    "power law": 1 / np.arange(1, 5_001),
    "spikes over a flat tail": np.r_[np.linspace(40, 5, 10), np.ones(4_990)],
}


def exact_eigenvalues(table, count, standardize):
    """From the explicit product of the centred table, which is well conditioned here."""
    centred = table - table.mean(axis=0)
    if standardize:
        centred /= centred.std(axis=0, ddof=1)
    product = centred.T @ centred if len(table) > table.shape[1] else centred @ centred.T
    return eigsh(product, count, return_eigenvectors=False)[::-1] / (len(table) - 1)


def error(found, exact):
    return np.abs(found / exact - 1).max()


def notes(work, exact, size):
    fit = work()
    extra = peak_megabytes(work) - (fit.scores.nbytes + fit.eigenvectors.nbytes) / 1e6
    return (
        f"{fit.solver}; error {error(fit.explained_variance, exact):.0e}; "
        f"{extra:.0f} MB beyond the results, {extra * 1e6 / size:.0%} of the input"
    )


def standardised(rows, columns, target):
    """10 standardised components with scores, of eight components over noise."""
    table, shape = components_over_noise(rows, columns), f"{rows:,} × {columns:,}"
    exact = exact_eigenvalues(table, 10, standardize=True)
    solver = "arpack" if rows < columns else "auto"
    ours = partial(ef.pca, standardize=True, n_components=10)

    def theirs(given, model=PCA):
        return model(10, svd_solver=solver).fit_transform(StandardScaler().fit_transform(given))

    times = {}
    for layout, convert in LAYOUTS.items():
        work = partial(ours, given := convert(table))
        times[layout] = seconds(work)
        peer, peer_time = f"StandardScaler + PCA({solver})", seconds(partial(theirs, given), 2)
        said = notes(work, exact, table.nbytes)
        row(f"{shape}, {layout}", peer, times[layout], peer_time, faster=target, notes=said)
    own, intel = times["C order"], None
    if rows > columns:
        row(shape, "one X.T @ X", own, seconds(lambda: table.T @ table, 2), within=2.5)
    single = seconds(partial(ours, table.astype(np.float32)))
    row(f"{shape}, float32", "ours on float64", single, own, within=1.2)
    # Last, as its threads keep the cores busy for a while.
    if find_spec("sklearnex"):
        from sklearnex.decomposition import PCA as IntelPCA

        intel = seconds(partial(theirs, table, IntelPCA), 2)
    row(shape, "the same with scikit-learn-intelex", own, intel, faster=target)


def large_both_ways(name):
    table = with_spectrum(20_000, SPECTRA[name])
    exact = exact_eigenvalues(table, 20, standardize=False)
    work, title = partial(ef.pca, table, n_components=20), f"20 of 20,000 × 5,000, {name}"
    own, said = seconds(work, 2), notes(work, exact, table.nbytes)
    targets = (3, 2) if name == "power law" else (None, None)
    # covariance_eigh and full are as accurate but slower, and randomized is not accurate.
    peer = PCA(20, svd_solver="arpack", random_state=0)
    peer_time = seconds(partial(peer.fit_transform, table), 1)
    default = error(PCA(20, random_state=0).fit(table).explained_variance_, exact)
    said += f"; scikit-learn's default has an error of {default:.0e}"
    row(title, "PCA(arpack)", own, peer_time, faster=targets[0], notes=said)
    with TemporaryDirectory() as folder:
        table.T.tofile(path := Path(folder) / "table")
        setup = f"library(irlba); x <- matrix(readBin('{path}', 'double', 1e8), 20000)"
        peer_time = r_seconds(setup, "irlba(x, 20, center = colMeans(x))", 1)
    row(title, "irlba", own, peer_time, faster=targets[1])


def small():
    table = components_over_noise(150, 4)
    # In turns, so that a busy spell of the machine slows both.
    calls = [partial(work, table) for work in (ef.pca, PCA().fit_transform)]
    times = [[timeit.timeit(call, number=100) / 100 for call in calls] for _ in range(50)]
    own, peer = np.min(times, axis=0)
    row("150 × 4", "PCA", own, peer, faster=2)


SECTIONS = {
    "20": partial(standardised, 2_000_000, 20, 4),
    "100": partial(standardised, 1_000_000, 100, 4),
    "1000": partial(standardised, 100_000, 1_000, 2),
    "wide": partial(standardised, 500, 50_000, 4),
    "power": partial(large_both_ways, "power law"),
    "flat": partial(large_both_ways, "spikes over a flat tail"),
    "small": small,
}

if __name__ == "__main__":
    heading("Dense tables")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()

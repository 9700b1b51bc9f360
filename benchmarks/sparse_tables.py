"""`ef.pca` on sparse counts, beside scanpy and scikit-learn."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from harness import heading, peak_megabytes, row, seconds
from scipy import sparse
from sklearn.decomposition import PCA

import eigenflow as ef

CASES = [(50, 100_000, 2_000, 0.05), (20, 50_000, 20_000, 0.02)]


def log_counts(rows, columns, filled, groups, seed=0):
    """log1p of counts. Each group of rows, in falling sizes, favours its own columns."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, groups + 1)
    members = rng.multinomial(rows, shares / shares.sum())
    base, each = rng.lognormal(0, 1, columns), int(1.15 * filled * columns)
    parts = []
    for size in members:
        rates = base * rng.lognormal(0, 0.5, columns)
        places = rng.choice(columns, (size, each), p=rates / rates.sum()).astype(np.int32)
        starts = np.arange(size + 1, dtype=np.int32) * each
        parts.append(
            sparse.csr_array((np.ones(places.size), places.ravel(), starts), (size, columns))
        )
    table = sparse.vstack(parts, format="csr")[rng.permutation(rows)]
    table.sum_duplicates()
    return table.log1p()


def compare(count, table, spectrum):
    (rows, columns), work = table.shape, partial(ef.pca, table, n_components=count)
    title = (
        f"{count} of {rows:,} × {columns:,}, {table.nnz / rows / columns:.0%} filled, {spectrum}"
    )
    own, fit, peer = seconds(work, 2), work(), PCA(count, svd_solver="arpack", random_state=0)
    theirs = seconds(partial(peer.fit_transform, table), 1)
    error = np.abs(fit.explained_variance / peer.explained_variance_ - 1).max()
    notes = f"{fit.solver}; {error:.0e} from arpack; peak {peak_megabytes(work):.0f} MB"
    row(title, "PCA(arpack)", own, theirs, faster=2, notes=notes)
    theirs = None
    if find_spec("scanpy"):
        import scanpy

        theirs = seconds(partial(scanpy.pp.pca, sparse.csr_matrix(table), count), 1)
    row(title, "scanpy.pp.pca", own, theirs, faster=2)


if __name__ == "__main__":
    heading("Sparse tables")
    for count, *shape in CASES:
        compare(count, log_counts(*shape, groups=100), "100 groups")
        compare(count, log_counts(*shape, groups=8), "8 groups over a flat tail")

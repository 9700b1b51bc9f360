"""How likely rows are under a normal law whose covariance is low rank plus a diagonal."""

import numpy as np

from eigenflow.arrays import EPS, Array
from eigenflow.stats.components.pca import PCAFit
from eigenflow.tables.table import Block, Table


def log_likelihoods(
    table: Table, mean: Array, scale: Array, loadings: Array, noise: Array
) -> Array:
    """The log density of each row's observed cells, in their own units.

    (row − mean) / scale has the covariance loadings @ loadings.T + diag(noise).
    """
    spread, whitened = scale * np.sqrt(noise), loadings / np.sqrt(noise)[:, None]
    constants = 2 * np.log(spread) + np.log(2 * np.pi)

    def of_block(block: Block) -> Array:
        rows = (block.values - mean) / spread
        seen = ~np.isnan(rows)
        alike = np.unique(np.packbits(seen, axis=1), axis=0, return_inverse=True)[1].ravel()
        deviance: Array = seen @ constants
        for group in np.split(np.argsort(alike), np.bincount(alike).cumsum()[:-1]):
            columns = seen[group[0]]
            deviance[group] += _deviance(rows[group][:, columns], whitened[columns])
        return -deviance / 2

    return table.map(of_block)


def pca_log_likelihoods(table: Table, fit: PCAFit) -> Array:
    """Under probabilistic PCA (Tipping and Bishop, 1999): what the axes leave is equal noise."""
    kept = fit.explained_variance
    left, spare = fit.eigenvalues[len(kept) :].sum(), len(fit.mean) - len(kept)
    noise = max((left + fit.unresolved_variance) / spare, EPS * kept[0]) if spare else kept[-1]
    loadings = fit.eigenvectors * np.sqrt(np.maximum(kept - noise, 0))
    return log_likelihoods(table, fit.mean, fit.scale, loadings, np.full(len(fit.mean), noise))


def _deviance(rows: Array, loadings: Array) -> Array:
    """x' Σ⁻¹ x + log |Σ| for Σ = I + loadings @ loadings.T, in terms that never cancel."""
    axes, sizes, _ = np.linalg.svd(loadings, full_matrices=False)
    scores = rows @ axes
    within = np.square(scores) @ (1 / (1 + sizes**2))
    beside = np.square(rows - scores @ axes.T).sum(axis=1)
    return np.asarray(within + beside + np.log1p(sizes**2).sum())

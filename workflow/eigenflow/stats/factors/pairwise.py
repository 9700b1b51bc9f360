"""Pearson's and Spearman's correlations on the rows that each pair of columns shares."""

import numpy as np

from eigenflow.arrays import Array, Indices

NO_SPREAD = 1e-12  # relative to the sum of squares


def pair_sums(values: Array, weights: Array | None) -> Array:
    """Return mergeable sums for roughly centred values with NaN in the gaps.

    Entry [:, i, j] is over the rows that have both columns: their number, their weight, and the
    weighted sums of column i, of its square, and of its product with column j.
    """
    rows, columns = values.shape
    sums = np.empty((5, columns, columns))
    root = np.ones(rows) if weights is None else np.sqrt(weights)
    weighted = values if weights is None else values * root[:, None]
    first = root @ weighted
    if not np.isnan(first).any():
        sums[4] = weighted.T @ weighted
        sums[0], sums[1] = rows, root @ root
        sums[2], sums[3] = first[:, None], sums[4].diagonal()[:, None]
        return sums
    gaps = np.isnan(values)
    weighted, seen = np.where(gaps, 0, weighted), 1.0 - gaps
    sums[0] = sums[1] = seen.T @ seen
    squares = np.square(weighted).T @ seen
    if weights is not None:
        seen *= root[:, None]
        sums[1] = seen.T @ seen
    sums[2], sums[3], sums[4] = weighted.T @ seen, squares, weighted.T @ weighted
    return sums


def correlation_from(sums: Array) -> Array:
    """Finish `pair_sums`. A pair has NaN if one column does not vary on the rows they share."""
    _, weight, first, second, cross = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = second - first**2 / weight
        spread = np.sqrt(np.where(spread > NO_SPREAD * second, spread, np.nan))
        correlation: Array = (cross - first * first.T / weight) / (spread * spread.T)
    np.fill_diagonal(correlation, 1)
    return np.clip(correlation, -1, 1)


class Ranks:
    """Weighted midranks of a table's columns. It sorts once, for any number of weightings."""

    def __init__(self, values: Array) -> None:
        self._seen = ~np.isnan(values)
        codes = [np.unique(column, return_inverse=True)[1] for column in values.T]
        self._codes: Indices = np.column_stack(codes)

    def of_columns(self, weights: Array | None) -> Array:
        """Each column's centred ranks among its own observed cells, with NaN in the gaps."""
        mass = self._seen * (1.0 if weights is None else weights[:, None])
        return np.where(self._seen, _midranks(self._codes, mass), np.nan)

    def pairwise_correlation(self, weights: Array | None) -> Array:
        """Spearman's correlations, each pair ranked afresh on the rows that it shares."""
        mass = self._seen * (1.0 if weights is None else weights[:, None])
        correlation = np.eye(mass.shape[1])
        for column in range(1, len(correlation)):
            shared = mass[:, :column] * self._seen[:, [column]]
            own = _midranks(self._codes[:, [column]], shared)
            others = _midranks(self._codes[:, :column], shared)
            cross, first, second = (
                np.einsum("ij,ij,ij->j", shared, a, b)
                for a, b in [(own, others), (own, own), (others, others)]
            )
            found = np.clip(cross / np.sqrt(first * second), -1, 1)
            correlation[column, :column] = correlation[:column, column] = found
        return correlation


def _midranks(codes: Indices, mass: Array) -> Array:
    """Rank by `codes` within each column of `mass`, less the column's mean rank."""
    levels, columns = int(codes.max()) + 1, mass.shape[1]
    cells = codes + levels * np.arange(columns)
    totals = np.bincount(cells.ravel(), mass.ravel(), levels * columns).reshape(columns, levels)
    upto = totals.cumsum(axis=1)
    ranks: Array = (upto - totals / 2 - upto[:, -1:] / 2).ravel()[cells]
    return ranks

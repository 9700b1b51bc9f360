"""A small table that stands in for a large one, where only the covariance matters."""

import numpy as np

from eigenflow.arrays import Array


def table_with_covariance(matrix: Array, ddof: int = 1) -> Array:
    """Return twice as many rows as columns, with mean zero and this covariance.

    `ddof` is that of whoever will compute the covariance: the divisor is rows − ddof.
    """
    size = np.sqrt(np.diag(matrix))
    # On the correlations, so that a column in small units is not lost in a large one's rounding.
    eigenvalues, vectors = np.linalg.eigh(matrix / size / size[:, None])
    root = (vectors * np.sqrt(np.maximum(eigenvalues, 0))).T * size
    table: Array = np.vstack([root, -root]) * np.sqrt((2 * len(matrix) - ddof) / 2)
    return table

"""Sums over groups of rows."""

import numpy as np

from eigenflow.arrays import Array, Indices

Grouping = tuple[Indices, int]  # each row's group, and how many groups there are


def group_sums(codes: Indices, values: Array, weights: Array, size: int) -> Array:
    """Add up the weighted rows of each of `size` groups. A negative code is in none."""
    if size <= 32:
        sums: Array = ((codes == np.arange(size)[:, None]) * weights) @ values
        return sums
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    present, starts = np.unique(codes[order], return_index=True)
    sums = np.zeros((size, values.shape[1]))
    if len(order):
        sums[present] = np.add.reduceat(values[order] * weights[order, None], starts)
    return sums

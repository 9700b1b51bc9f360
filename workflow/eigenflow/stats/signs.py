"""The one rule that decides which way an axis points."""

from collections.abc import Sequence

import numpy as np

from eigenflow.arrays import Array
from eigenflow.tables.table import PositionalNames

TIE = 1e-6


def axis_signs(axes: Array, names: Sequence[str] | None = None) -> Array:
    """Return the ±1 that makes each column's largest entry positive.

    Among entries that tie for largest, the first name in sorted order decides, or the first
    position if there are no names. So neither column order nor rounding turns a plot over.
    """
    size = np.abs(axes)
    tied = size >= size.max(axis=0) - TIE
    deciding = tied.argmax(axis=0)
    if names is not None and not isinstance(names, PositionalNames):
        for column in np.flatnonzero(tied.sum(axis=0) > 1):
            deciding[column] = min(np.flatnonzero(tied[:, column]).tolist(), key=names.__getitem__)
    return np.where(axes[deciding, np.arange(axes.shape[1])] < 0, -1.0, 1.0)

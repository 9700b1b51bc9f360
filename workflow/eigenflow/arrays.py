"""The kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

EPS = float(np.finfo(np.float64).eps)
CANCELLING = 1e-5  # A difference this small beside its terms has lost too many digits.


def leading_passes(passed: Mask) -> int:
    """Count the passes before the first failure."""
    return int(np.logical_and.accumulate(passed).sum())


def unmasked(values: Any) -> Any:
    """Give a masked array NaN in its gaps, as `np.asarray` would uncover what lies there."""
    masked = isinstance(values, np.ma.MaskedArray)
    return np.ma.filled(values.astype(np.float64), np.nan) if masked else values

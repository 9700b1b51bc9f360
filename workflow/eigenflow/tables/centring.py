"""Subtracting a centre from block after block, at the speed of memory."""

import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eigenflow.arrays import Array

BUFFERED_CELLS = 10_000


class Centring:
    """Subtract one vector from blocks of rows, in a buffer that each thread reuses."""

    def __init__(self, center: Array | None, dtype: DTypeLike = np.float64) -> None:
        self._center, self._dtype = center, dtype
        self._tiled: Array | None = None
        self._buffers: dict[int, NDArray[Any]] = {}

    def __call__(self, values: Array) -> NDArray[Any]:
        """Return values − center. The next call from this thread overwrites the result."""
        center = self._center
        if center is None:
            return values
        if values.size < BUFFERED_CELLS:
            return (values - center).astype(self._dtype, copy=False)
        buffer = self._buffers.get(thread := threading.get_ident())
        if buffer is None or buffer.size < values.size:
            buffer = self._buffers[thread] = np.empty(values.size + len(center), self._dtype)
        by_columns = values.strides[0] < values.strides[1]
        out = buffer[: values.size].reshape(values.shape, order="F" if by_columns else "C")
        # NumPy pays for each row that it visits, so short rows are taken many at a time.
        group, done = 1024 // len(center), 0
        if group > 1 and values.flags.c_contiguous and not by_columns:
            if self._tiled is None:
                self._tiled = np.tile(center, group)
            done, shape = len(values) - len(values) % group, (-1, len(self._tiled))
            np.subtract(values[:done].reshape(shape), self._tiled, out=out[:done].reshape(shape))
        np.subtract(values[done:], center, out=out[done:])
        return out

"""Arrays with an entry for each row, which lie on disk when the table does not fit in memory.

Such an array is a read-only mapping of a file, so any NumPy code is right on it. But each page that
is touched counts as used memory until it is given back, which the functions here do as they go.
For an array in memory they are plain indexing, in one piece.
"""

import math
import mmap
import os
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike, NDArray

from eigenflow.arrays import Indices, Mask
from eigenflow.scratch import can_spill, scratch

PerRow = NDArray[Any]

PIECE_BYTES = 8_000_000  # An array up to this size stays in memory.
PIECE_ROWS = 65_536
_HUGE_PAGE = 1 << 21  # The system may map this much around one byte that is read.


class _Mapping(mmap.mmap):
    path: Path
    whole: tuple[tuple[int, ...], tuple[int, ...]]  # the shape and strides of the file's array
    address: int


class Spool:
    """An array that is written in parts, from any thread."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: DTypeLike,
        on_disk: bool,
        order: Literal["C", "F"] = "C",  # in memory; on disk, each row's cells lie together
    ) -> None:
        self._dtype, self._cells = np.dtype(dtype), shape[1:]
        self._row_bytes = self._dtype.itemsize * math.prod(self._cells)
        self._array: PerRow | None = None
        self._writing: Future[None] | None = None
        if not (on_disk and can_spill() and shape[0] * self._row_bytes > PIECE_BYTES):
            self._array = np.empty(shape, dtype, order)
            return
        self._path, self._writer = scratch().new_file(), ThreadPoolExecutor(1)
        with self._path.open("wb") as file:
            header = {"descr": self._dtype.str, "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(file, header)
            self._start = file.tell()
            file.truncate(self._start + shape[0] * self._row_bytes)

    def __setitem__(self, rows: slice, values: PerRow) -> None:
        if self._array is not None:
            self._array[rows] = values
            return
        # Through a mapping, a full disk would kill the process without a word.
        with self._path.open("r+b") as file:
            file.seek(self._start + rows.start * self._row_bytes)
            file.write(np.ascontiguousarray(values, self._dtype).data)

    @contextmanager
    def filling(self, rows: slice) -> Iterator[PerRow]:
        """Give an array to write these rows into. It goes to disk while the next one is filled."""
        if self._array is not None:
            yield self._array[rows]
            return
        buffer = np.empty((rows.stop - rows.start, *self._cells), self._dtype, "F")
        yield buffer
        self._wait()
        self._writing = self._writer.submit(self.__setitem__, rows, buffer)

    def finished(self) -> PerRow:
        if self._array is not None:
            return self._array
        self._wait()
        array = open_paged(self._path)
        weakref.finalize(_mapping(array), _delete, self._path)
        return array

    def _wait(self) -> None:
        if self._writing is not None:
            self._writing.result()


def open_paged(path: Path) -> PerRow:
    """Map a .npy file that a Spool wrote."""
    with path.open("rb") as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        mapping = _Mapping(file.fileno(), 0, access=mmap.ACCESS_READ)
        array: PerRow = np.ndarray(shape, dtype, mapping, file.tell())
        mapping.path, mapping.whole = path, (array.shape, array.strides)
        mapping.address = byte_bounds(array)[0] - file.tell()
    return array


def save_paged(array: PerRow, path: Path) -> None:
    """Keep an array that lies on disk, without a copy if it fills its file."""
    mapping = _mapping(array)
    assert mapping is not None
    if (array.shape, array.strides) != mapping.whole:
        array = derived(lambda piece: piece, array)
        if (mapping := _mapping(array)) is None:
            np.save(path, np.ascontiguousarray(array))
            return
    try:
        os.link(mapping.path, path)
    except OSError:  # Some file systems have no links.
        shutil.copyfile(mapping.path, path)


def is_paged(array: PerRow) -> bool:
    return _mapping(array) is not None


def rows_of(array: NDArray[Any], rows: slice | Indices) -> NDArray[Any]:
    """Return array[rows]. Never write into it."""
    mapping = _mapping(array)
    if mapping is None:
        return array[rows]
    if isinstance(rows, slice) and array.strides[0] < array.strides[-1]:
        return rows_of(array[rows].T, slice(None)).T
    if isinstance(rows, slice):
        view = array[rows]
        found = np.empty(view.shape, view.dtype)
        for part in _cut(len(view), _rows_in(PIECE_BYTES, view)):
            found[part] = view[part]
            _give_back(mapping, view[part])
        return found
    found = np.empty((len(rows), *array.shape[1:]), array.dtype)
    for places, window in windows(rows, _rows_in(PIECE_BYTES, array)):
        found[places] = array[rows[places]]
        _give_back(mapping, array[window])
    return found


def windows(rows: Indices, height: int) -> Iterator[tuple[Indices, slice]]:
    """Group rows by the stretch of `height` that holds them, and say where they are in `rows`."""
    order = np.argsort(rows, kind="stable")
    numbers = rows[order] // height
    for places in np.split(order, np.flatnonzero(np.diff(numbers)) + 1) if len(rows) else ():
        start = int(rows[places[0]]) // height * height
        yield places, slice(start, start + height)


def pieces_of(*arrays: PerRow) -> list[slice]:
    """Cut the rows of equally long arrays into pieces that fit in memory."""
    heights = [_rows_in(PIECE_BYTES, array) for array in arrays if is_paged(array)]
    rows = len(arrays[0])
    return _cut(rows, min(*heights, PIECE_ROWS)) if heights and rows else [slice(0, rows)]


def in_pieces(*arrays: PerRow) -> Iterator[list[PerRow]]:
    return ([rows_of(array, rows) for array in arrays] for rows in pieces_of(*arrays))


def summed(function: Callable[..., Any], *arrays: PerRow) -> Any:
    """Add up what `function` gives for each piece of the arrays."""
    return sum(function(*piece) for piece in in_pieces(*arrays))


def extremes(array: PerRow) -> PerRow:
    """The lowest and the highest along the rows, with NaN only where there is nothing else."""
    ends = np.array([(np.fmin.reduce(own), np.fmax.reduce(own)) for (own,) in in_pieces(array)])
    return np.array([np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])])


def derived(function: Callable[..., PerRow], *arrays: PerRow) -> PerRow:
    """Return function(*arrays), for a function that treats each row alone."""
    return assembled(([function(*piece)] for piece in in_pieces(*arrays)), len(arrays[0]))[0]


def kept_rows(array: PerRow, kept: Mask) -> PerRow:
    """Return array[kept]."""
    pieces = ([values[own]] for values, own in in_pieces(array, kept))
    return assembled(pieces, int(np.count_nonzero(kept)))[0]


def assembled(
    pieces: Iterable[Sequence[PerRow]], rows: int, on_disk: bool = True
) -> Sequence[PerRow]:
    """Put pieces end to end. Each has the same rows of several arrays."""
    pieces = iter(pieces)
    first = next(pieces)
    if len(first[0]) == rows:
        return first
    spools, start = [Spool((rows, *part.shape[1:]), part.dtype, on_disk) for part in first], 0
    for piece in chain([first], pieces):
        for spool, part in zip(spools, piece, strict=True):
            spool[start : start + len(part)] = part
        start += len(piece[0])
    return [spool.finished() for spool in spools]


def _mapping(array: Any) -> _Mapping | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, _Mapping) else None


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _rows_in(size: int, array: PerRow) -> int:
    return max(size // max(array.strides[0], 1), 1)


def _cut(rows: int, height: int) -> list[slice]:
    return [slice(start, min(start + height, rows)) for start in range(0, rows, height)]


def _give_back(mapping: _Mapping, view: PerRow) -> None:
    if hasattr(mmap, "MADV_DONTNEED"):
        low, high = byte_bounds(view)
        start = max(low - low % _HUGE_PAGE - mapping.address, 0)
        mapping.madvise(
            mmap.MADV_DONTNEED, start, high + -high % _HUGE_PAGE - mapping.address - start
        )

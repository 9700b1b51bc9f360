"""Text that does not fit in memory: a plain copy on disk, which is searched as bytes would be."""

import gzip
import os
from pathlib import Path

from eigenflow.scratch import scratch

SEARCHED_BYTES = 1 << 16


class LongText:
    def __init__(self, source: Path, encoding: str) -> None:
        """Unpack the file, and turn it into UTF-8 with plain line ends."""
        self._file = scratch().nameless_file  # All parts share it, as there may be thousands.
        self._start = self._file.seek(0, os.SEEK_END)
        codec = "utf-8-sig" if encoding == "utf_8" else encoding
        with (gzip.open if is_packed(source) else open)(source, "rt", encoding=codec) as text:
            while piece := text.read(1 << 20):
                self._file.write(piece.encode())
        self._size = self._file.tell() - self._start

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self._file.seek(self._start + start)
        return self._file.read(max(stop - start, 0))

    def find(self, byte: bytes, start: int, stop: int | None = None) -> int:
        stop = self._size if stop is None else stop
        for at in range(start, stop, SEARCHED_BYTES):
            if (found := self[at : min(at + SEARCHED_BYTES, stop)].find(byte)) >= 0:
                return at + found
        return -1

    def rfind(self, byte: bytes, start: int, stop: int) -> int:
        for end in range(stop, start, -SEARCHED_BYTES):
            at = max(end - SEARCHED_BYTES, start)
            if (found := self[at:end].rfind(byte)) >= 0:
                return at + found
        return -1


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"

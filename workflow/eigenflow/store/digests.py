"""SHA-256 of files, remembered for as long as a file shows no sign of a change."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from eigenflow.store.atomic import write_atomically

WORTH_REMEMBERING = 1_000_000  # bytes


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Digests:
    """Hashes a file again whenever its size, mtime, ctime or inode has changed."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(memory.read_bytes())

    def of(self, path: Path) -> str:
        status, now = path.stat(), time.time_ns()
        if status.st_size < WORTH_REMEMBERING:
            return sha256(path)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        digest = self._known.get(stamp) or sha256(path)
        # A second write within one tick of the file system's clock would leave the stamp as it is.
        tick = 2e9 if status.st_ctime_ns % 10**9 == 0 else 5e7
        if now - status.st_ctime_ns > tick:
            self._known[stamp] = self._used[stamp] = digest
        return digest

    def save(self) -> None:
        if self._used or self._known:
            write_atomically(self._memory, json.dumps(self._used))

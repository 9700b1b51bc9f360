"""A folder for what does not fit in memory. It may hold a user's private columns for a while."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import IO


class Scratch(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.callback(self.delete)

    def new_file(self) -> Path:
        return self._made() / uuid.uuid4().hex

    @cached_property
    def nameless_file(self) -> IO[bytes]:
        """A file that not even a killed process leaves behind."""
        return self.enter_context(tempfile.TemporaryFile(dir=self._made()))

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _made(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder


in_use: list[Scratch] = []  # by any thread
_current: ContextVar[Scratch | None] = ContextVar("scratch", default=None)


@contextmanager
def spilling_to(folder: Path) -> Iterator[None]:
    """Let long things lie in `folder`, which is made if it is needed, and then deleted."""
    with Scratch(folder) as own:
        own.callback(_current.reset, _current.set(own))
        in_use.append(own)
        own.callback(in_use.remove, own)
        yield


def can_spill() -> bool:
    return _current.get() is not None


def scratch() -> Scratch:
    current = _current.get()
    assert current is not None, "Only work within `spilling_to` can be streamed."
    return current

"""How far the pass over a streamed table has come, for whoever shows progress."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Pass:
    rows: int
    _parts: list[int] = field(default_factory=list)  # Threads can append without a lock.

    def advance(self, rows: int) -> None:
        self._parts.append(rows)

    def counting(self, blocks: Iterable[slice]) -> Iterator[slice]:
        for rows in blocks:
            yield rows
            self.advance(rows.stop - rows.start)

    @property
    def done(self) -> int:
        return sum(self._parts)


under_way: list[Pass] = []


@contextmanager
def passing(rows: int, shown: bool = True) -> Iterator[Pass]:
    current = Pass(rows)
    listed = under_way if shown else []
    listed.append(current)
    try:
        yield current
    finally:
        listed.remove(current)

"""Sharing work between threads, with BLAS held to one thread in each."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores: ContextVar[int | None] = ContextVar("cores", default=None)
_lock = threading.Lock()
_limits: list[Any] = []
_holders = 0


@cache
def _blas_found(with_scipy: bool) -> Any:
    return ThreadpoolController().select(user_api="blas")


def _blas() -> Any:
    # The search takes milliseconds, and only importing SciPy's own BLAS changes its answer.
    return _blas_found("scipy.linalg._fblas" in sys.modules)


def cores() -> int:
    """The threads that may be used here: by default, as many as the user lets BLAS have."""
    libraries = _blas().lib_controllers
    return _cores.get() or max((library.num_threads for library in libraries), default=1)


@contextmanager
def _changing_limits() -> Iterator[None]:
    with _lock:
        yield
        # Until this thread lets go, threadpoolctl ignores the limits that any other one sets.
        OpenBLASController.clear_controlling_thread()


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Let `in_parallel` use `count` threads, and hold BLAS to one so that bytes repeat."""
    global _holders
    token = _cores.set(count)
    # The limit is process-wide and jobs overlap, so the last holder restores it.
    with _changing_limits():
        _holders += 1
        if any(library.num_threads > 1 for library in _blas().lib_controllers):
            _limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        _cores.reset(token)
        with _changing_limits():
            _holders -= 1
            while _limits and not _holders:
                _limits.pop().restore_original_limits()


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `function` to each item on a thread pool, and return the results in order."""
    workers = min(cores(), len(items)) if len(items) > 1 else 1
    if workers == 1:
        return [function(item) for item in items]
    with using_cores(1), ThreadPoolExecutor(workers) as pool:
        # The context carries NumPy's error state and the core count into each thread.
        futures = [pool.submit(copy_context().run, function, item) for item in items]
        return [future.result() for future in futures]

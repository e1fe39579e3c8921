"""Threads for batches of targets, with BLAS held to one thread meanwhile."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import joblib
import numpy as np
import scipy.linalg  # noqa: F401  Loads the BLAS that kernels call, so that it can be limited.
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

CACHED_CELLS = 125_000
_LEAST_STRIP = 32
"""Columns. A narrower strip would waste most of each cache line."""


class Workers(NamedTuple):
    threads: int
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is not None:
        return int(joblib.effective_n_jobs(n_jobs)) if n_jobs < 0 else n_jobs
    # This variable is how joblib tells its workers their share of the cores.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(_cores(), int(share)) if share.isdigit() and int(share) > 0 else _cores()


_SERIAL = Workers(1, map)
_current: ContextVar[Workers] = ContextVar("workers", default=_SERIAL)


@contextmanager
def workers(threads: int, interruptible: bool) -> Iterator[Workers]:
    """Yield a map over threads, which `in_parallel` uses too.

    Compiled code ignores Ctrl-C, so long tasks never run on the caller's thread.
    """
    with _single_threaded_blas, ExitStack() as stack:
        chosen = _SERIAL
        if threads > 1 or interruptible:
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            chosen = Workers(threads, partial(_map_ahead, pool, 2 * threads))
        stack.callback(_current.reset, _current.set(chosen))
        yield chosen


def _map_ahead(
    pool: ThreadPoolExecutor, ahead: int, function: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    """Map in order, with only so many results waiting in memory."""
    pending: deque[Future[Any]] = deque()
    for task in tasks:
        pending.append(pool.submit(function, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_parallel(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Map over the threads of the enclosing `workers`. Within one of its tasks, there are none."""
    return (_current.get() if len(tasks) > 1 else _SERIAL).map(function, tasks)


def pieces(count: int, cells_each: int, cells: int = CACHED_CELLS) -> list[slice]:
    """Cut rows or columns into even runs of at most about so many cells, whatever the number of threads."""
    parts = max(min(-(-count * cells_each // cells), count), 1)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def in_pieces(function: Callable[[slice], Result], count: int, cells_each: int) -> list[Result]:
    """Work through rows or columns in parallel, so few at a time that temporary arrays stay in the cache."""
    if count * cells_each <= CACHED_CELLS:  # A study makes millions of such small calls.
        return [function(slice(0, count))]
    return list(in_parallel(function, pieces(count, cells_each)))


def by_columns(function: Callable[[Any], Any], values: Any) -> Any:
    """Apply a function to float64 strips of a matrix, and join its results along their last axis."""
    strips = pieces(values.shape[1], min(len(values), CACHED_CELLS // _LEAST_STRIP))
    parts = in_parallel(lambda strip: function(np.asarray(values[:, strip], np.float64)), strips)
    return np.concatenate(list(parts), axis=-1)


def by_rows(function: Callable[[slice], Any], shape: tuple[int, ...], dtype: Any) -> Any:
    """Build a matrix from a function that gives a few of its rows."""
    result = np.empty(shape, dtype)
    in_pieces(lambda rows: result.__setitem__(rows, function(rows)), *shape)
    return result


def copied(values: Any) -> Any:
    """Return a matrix in C order. By pieces, even a transposed one is read from the cache."""
    return by_rows(values.__getitem__, values.shape, values.dtype)


class _SingleThreadedBlas:
    """BLAS sums in another order on more threads. Its limit is process-wide, so its users are counted."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limit = ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.limit.enter_context(_blas().limit(limits=1))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.limit.close()


_single_threaded_blas = _SingleThreadedBlas()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@cache
def _cores() -> int:
    return int(joblib.cpu_count())

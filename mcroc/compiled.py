"""How kernels are compiled, and how they are spread over threads."""

import functools
import linecache
import os
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Below this many elementary steps, starting threads costs more than it saves.
_WORK_WORTH_THREADS = 200_000
_MOST_WORK_SIDE_BY_SIDE = 20_000_000  # sorts of so many rows take about 1 GB together


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and keep the machine code on disk where there is room for it."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # numba unpickles a cache's index before it sees that the source has changed, which fails if a class in it has
    # gone since. So each version of a source file gets cache files of its own.
    name = function.__qualname__
    function.__qualname__ += f"_{zlib.crc32(''.join(linecache.getlines(function.__code__.co_filename)).encode()):x}"
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # numba found no writable cache folder
        return numba.njit(function, **options)
    finally:
        function.__qualname__ = name


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """One that makes no arrays. It then counts no references to them, which spares a quarter of the compiling."""
    return _compiled(function, _nrt=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For long sums whose order does not matter, which then vectorise."""
    return _compiled(function, _nrt=False, fastmath={"reassoc"})


def allocating_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """One that makes arrays of its own."""
    return _compiled(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """For what only kernels of the same file call. It needs no entry from Python, which is slow to compile."""
    return register_jitable(error_model="numpy")(function)


class cached_property(functools.cached_property[Answer]):
    """Without the one lock for all instances that Python 3.11 has, under which threads would only take turns."""

    def __init__(self, function: Callable[[Any], Answer]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def thread_count() -> int:
    """One thread inside somebody else's worker, otherwise what the environment allows."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    # joblib and Dask set the last two in their worker processes.
    for variable in ("MCROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(variable, "").isdecimal():
            return max(1, int(os.environ[variable]))
    return numba.config.NUMBA_DEFAULT_NUM_THREADS


def thread_map(function: Callable[[Item], Answer], items: Sequence[Item], *, work: float) -> list[Answer]:
    """Map in order. The pool lives for one call, so that a fork never inherits it."""
    threads = min(thread_count(), len(items)) if work >= _WORK_WORTH_THREADS else 1
    if threads <= 1:
        return [function(item) for item in items]
    context = copy_context()  # such as how errors are worded
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def thread_stream(function: Callable[[Item], Answer], items: Sequence[Item], *, each: float) -> Iterator[Answer]:
    """As `thread_map`, a few items at a time, for answers that are about as large as the work of `each`."""
    if each * len(items) < _WORK_WORTH_THREADS:
        yield from map(function, items)
        return
    each = max(int(each), 1)
    step = max(1, min(thread_count() * (1 + _WORK_WORTH_THREADS // each), _MOST_WORK_SIDE_BY_SIDE // each))
    for start in range(0, len(items), step):
        some = items[start : start + step]
        yield from thread_map(function, some, work=each * len(some))

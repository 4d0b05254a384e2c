"""How kernels are compiled and spread over the cores."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from itertools import islice
from typing import Any

import numba
from numba.core import event
from threadpoolctl import ThreadpoolController

from chmm.kernel_cache import cached_kernel

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_thread = threading.local()
# Kernels allocate nothing, so they can do without reference counts, which would cost more than their inner loops.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _CompileNotice(event.Listener):
    """Says once why this run is slower."""

    told = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        is_ours = module.startswith(("chmm", "cqt_f0", "annotate"))
        if is_ours and not self.told:
            self.told = True
            logging.getLogger(__name__).info("Compiling for this processor, which makes the first run slower")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code for later runs where the cache can be written."""
    return cached_kernel(function, nogil=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel, which only kernels call."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
    return numba.njit(function, **_OPTIONS, **options)


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def limit_blas() -> AbstractContextManager[Any]:
    """From now, or for a `with` block. Threads of BLAS's own would fight a pool for the same cores."""
    return _native_pools().limit(limits=1, user_api="blas")


def _has_one_core() -> bool:
    return CORES == 1 or getattr(_thread, "pooled", False)


def on_one_core[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """For a job that shares the machine with others: the parallel maps within it run in place."""
    before = getattr(_thread, "pooled", False)
    _thread.pooled = True
    try:
        return function(*arguments)
    finally:
        _thread.pooled = before


def parallel_iter[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map over all cores, in order. A call from inside another runs in place, so there is only ever one pool."""
    items = list(items)
    if len(items) < 2 or _has_one_core():
        yield from map(function, items)
        return
    with limit_blas(), ThreadPoolExecutor(CORES) as pool:
        yield from pool.map(partial(on_one_core, function), items)


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`parallel_iter`, gathered into a list."""
    return list(parallel_iter(function, items))


@contextmanager
def prefetched[Item](items: Iterator[Item], batch: int = 8) -> Iterator[Iterator[Item]]:
    """The same items, made a batch ahead on another core if one is free."""

    def next_batch() -> list[Item]:
        return list(islice(items, batch))

    def ahead(pool: ThreadPoolExecutor) -> Iterator[Item]:
        ready = next_batch()
        while len(ready) == batch:
            coming = pool.submit(next_batch)
            yield from ready
            ready = coming.result()
        yield from ready

    with ThreadPoolExecutor(1) as pool:
        yield items if _has_one_core() else ahead(pool)

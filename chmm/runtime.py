"""How kernels are compiled and spread over the cores."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_thread = threading.local()
# Kernels allocate nothing, so they can do without reference counts, which would cost more than their inner loops.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code for later runs where some folder can be written."""
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:
        return numba.njit(function, nogil=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel, which only kernels call."""
    return numba.njit(function, **dict(_OPTIONS, forceinline=True, no_cpython_wrapper=True))


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over all cores. A call from inside another runs in place, so there is only ever one pool."""
    items = list(items)
    if len(items) < 2 or getattr(_thread, "pooled", False):
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(CORES, initializer=setattr, initargs=(_thread, "pooled", True))
    # Threads of BLAS's own would fight the pool for the same cores.
    with _native_pools().limit(limits=1, user_api="blas"), pool:
        return list(pool.map(function, items))

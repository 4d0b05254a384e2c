"""How this package's kernels are compiled."""

from collections.abc import Callable
from typing import Any

from cqt_f0.kernel_cache import cached_kernel

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",  # dividing by zero gives inf or NaN, so no division needs a check
    "fastmath": {"contract", "reassoc", "nsz"},  # enough to vectorise sums, while NaN and inf keep their meaning
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code for later runs where the cache can be written."""
    return cached_kernel(function, **_OPTIONS)

"""Progress bars for long work.

A bar is drawn on stderr when that is a terminal and the `annotate` logger lets INFO through, as it does in the
command. It appears only once the work has lasted a moment, and it is wiped when the work ends.
"""

import logging
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_DELAY_SECONDS = 0.5
_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


def bars_are_shown() -> bool:
    """Whether a bar would be drawn now. A job in a pool is one step of the bar outside it, and draws none."""
    is_outermost = threading.current_thread() is threading.main_thread()
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return is_outermost and on_terminal and logging.getLogger("annotate").isEnabledFor(logging.INFO)


def with_progress(items: Iterable[Item], description: str, total: int | None) -> Iterable[Item]:
    """Yield the same items, while a bar counts them towards `total`."""
    if not bars_are_shown():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=_DELAY_SECONDS, bar_format=_LAYOUT if total else None)


def map_with_progress(function: Callable[[Item], Result], items: Iterable[Item], description: str) -> list[Result]:
    """Apply `function` to the items on all cores, while a bar counts the results."""
    from chmm.runtime import parallel_iter  # it loads numba, which work on labels alone does without

    jobs = list(items)
    return list(with_progress(parallel_iter(function, jobs), description, len(jobs)))

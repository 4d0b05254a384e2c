"""Progress bars for long work.

A bar is drawn on stderr when that is a terminal and the `annotate` logger lets INFO through, as it does in the
command. It appears only once the work has lasted a moment, and it is wiped when the work ends.
"""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_DELAY_SECONDS = 0.5
_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


def _bars_are_shown() -> bool:
    """Whether a bar would be drawn now. A job in a pool is one step of the bar outside it, and draws none."""
    is_outermost = threading.current_thread() is threading.main_thread()
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return is_outermost and on_terminal and logging.getLogger("annotate").isEnabledFor(logging.INFO)


def _bar[Item](items: Iterable[Item] | None, description: str, total: int | None) -> Any:
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=_DELAY_SECONDS, bar_format=_LAYOUT if total else None)


def with_progress[Item](items: Iterable[Item], description: str, total: int | None) -> Iterable[Item]:
    """Yield the same items, while a bar counts them towards `total`."""
    return _bar(items, description, total) if _bars_are_shown() else items


@contextmanager
def counting(description: str, total: int) -> Iterator[Callable[[], object]]:
    """For work that is no loop of ours: gives a function to call after each of at most `total` steps."""
    if not _bars_are_shown():
        yield lambda: None
        return
    with _bar(None, description, total) as bar:
        yield bar.update


def map_with_progress[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], description: str
) -> list[Result]:
    """Apply `function` to the items on all cores, while a bar counts the results."""
    from chmm.runtime import parallel_iter  # it loads numba, which work on labels alone does without

    jobs = list(items)
    return list(with_progress(parallel_iter(function, jobs), description, len(jobs)))

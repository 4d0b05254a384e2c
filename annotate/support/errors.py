"""The one exception for things that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A file or an option cannot be used.

    The message is one line that names the cause and, where there is one, the remedy.

    Examples
    --------
    >>> import annotate
    >>> try:
    ...     annotate.Annotation.load("missing.TextGrid")
    ... except annotate.InputError as error:
    ...     print(error)
    missing.TextGrid: no such file
    """


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place`, such as a file or a line, before the message of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which of chmm's extras installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"this needs {module}; install it with: pip install 'chmm[{extra}]'") from error


def describe(error: Exception) -> str:
    """The error in one line, without Python's "[Errno 2]"."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def counted(count: int, noun: str) -> str:
    """For messages: "1 channel", "2 channels"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"

"""The one exception for things that the user can put right."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A file or option cannot be used. The message is one line that names the cause."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"this needs {module}; install it with: pip install 'chmm[{extra}]'") from error


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)

"""Writing files so that a crash or a full disk never leaves half of one, and nothing is replaced unasked."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotate.errors import InputError

PathLike = str | os.PathLike[str]


def require_writable(path: Path, *, overwrite: bool) -> None:
    """Call this before long work too, so that a refusal comes at once."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite (overwrite=True in Python)")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to. It becomes `path` if the block ends without an error."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)

"""Reading users' files within a limit, and writing so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from annotate.support.errors import InputError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 << 20


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")


def require_readable(path: Path) -> None:
    """For files that are read whole."""
    require_file(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_TEXT_BYTES >> 20} MB; split it")


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    require_readable(path)
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}") from error


def require_writable(path: Path, *, overwrite: bool) -> None:
    """Call this before long work too, so that a refusal comes at once."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite (overwrite=True in Python)")


def require_output(path: Path, what: str, suffixes: Sequence[str], *, overwrite: bool) -> None:
    if path.suffix.lower() not in map(str.lower, suffixes):
        raise InputError(f"{path}: {what} must end in {', '.join(suffixes[:-1])} or {suffixes[-1]}")
    require_writable(path, overwrite=overwrite)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to. It becomes `path` if the block ends without an error."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        yield temporary
        _flush(temporary)
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_together(contents: Mapping[Path, bytes]) -> None:
    """All are on the disk before any is put in place. They then appear in the order given."""
    with ExitStack() as stack:
        for position, path in enumerate(reversed(list(contents)), 1):
            temporary = stack.enter_context(replacing(path))
            temporary.write_bytes(contents[path])
            if position < len(contents):
                _flush(temporary)

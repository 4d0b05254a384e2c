"""Reads users' files within a limit, and checks an output's name before any work is done."""

import codecs
import filecmp
import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotate.support.errors import InputError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 << 20
_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def rescue_path(path: Path) -> Path:
    """Where a file's complete new contents lie while it is written in place. No scan of a folder takes this suffix."""
    return Path(f"{os.path.realpath(path)}.rescue")


def require_whole(path: Path) -> None:
    """Refuse a file whose writing in place was cut short.

    It is not mended here, since a person may have worked on it since, and it may not be this user's to write.
    """
    rescue = rescue_path(path)
    if rescue.is_file() and not (path.is_file() and filecmp.cmp(path, rescue, shallow=False)):
        raise InputError(
            f"{path}: saving it was cut short, so it may be damaged; all that was to be saved is in {rescue}; "
            "copy that over it, or delete that to keep it as it is"
        )


def require_file(path: Path) -> None:
    require_whole(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")


def require_readable(path: Path) -> None:
    """Refuse a file that is missing, empty, or too large to read whole."""
    require_file(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_TEXT_BYTES >> 20} MB; split it")


class Text(NamedTuple):
    text: str
    is_guessed: bool  # it is neither Unicode nor in the encoding that the user named


def decode(path: Path, encoding: str | None = None) -> Text:
    """`encoding` is that of a file which is not in Unicode. By default it is Western European."""
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", encoding or "cp1252", "latin-1"])
    used = codecs.lookup(read.original_encoding or "utf-8").name
    return Text(
        read.unicode_markup or "", not used.startswith("utf") and used != codecs.lookup(encoding or "utf-8").name
    )


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    require_readable(path)
    try:
        return tomllib.loads(decode(path).text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}") from error


def require_writable(path: Path, *, overwrite: bool) -> None:
    """Refuse a path that may not be written. Call this before long work too, so that a refusal comes at once."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    require_whole(path)
    if not path.exists():
        return
    if not overwrite:
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite (overwrite=True in Python)")
    # Renaming over a file needs no permission on it, and root needs none at all, so the system would not object.
    if not (os.access(path, os.W_OK) and path.stat().st_mode & _ANY_WRITE_PERMISSION):
        raise InputError(f"{path}: is read-only; make it writable, or choose another name")


def require_output(path: Path, what: str, suffixes: Sequence[str], *, overwrite: bool) -> None:
    """Refuse a path that may not be written, or that ends in none of the `suffixes`."""
    if path.suffix.lower() not in map(str.lower, suffixes):
        raise InputError(f"{path}: {what} must end in {', '.join(suffixes[:-1])} or {suffixes[-1]}")
    require_writable(path, overwrite=overwrite)


def require_not_input(output: Path, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of the command's own inputs, under any name."""
    existing = (path for path in inputs if path is not None and Path(path).exists())
    if output.exists() and any(map(output.samefile, existing)):
        raise InputError(f"{output}: is also an input, and writing would destroy it; choose another name")

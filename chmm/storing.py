"""A model as one .npz file of plain arrays. Nothing is pickled, so opening a file runs no code from it."""

import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

PathLike = str | os.PathLike[str]
Arrays = Mapping[str, np.ndarray]

_FORMAT, _VERSION = "chmm-hmm", 1


def save(path: PathLike, arrays: Arrays) -> None:
    """The file is written beside its place and then renamed, so that a crash leaves the old one whole."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **{_FORMAT: np.array(_VERSION), **arrays})
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def load[Model](path: PathLike, restore: Callable[[Arrays], Model]) -> Model:
    """Raises ValueError if the file is not one that `save` wrote, or `restore` cannot use its arrays."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                if stored[_FORMAT] != _VERSION:
                    raise ValueError(f"it is in format {stored[_FORMAT]}, which needs a newer chmm")
                return restore(dict(stored))
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            reason = f"it has no array {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: cannot be loaded as this kind of model: {reason}") from error

"""Keeps the machine code of numba kernels between runs, so that whatever goes wrong costs only a compile.

numba's own `cache=True` will not do. It writes beside the package, where the files outlive `pip uninstall` and then
shadow the next installation. It raises on a full disk, and loads damaged code unchecked. Its processes share an
index without a lock, so two processors can each be handed the other's code. And it misses edits to inlined sources.

Here there is no index. Each compiled signature is one file in the user's cache folder, which is named after
everything that shaped its code, begins with a checksum, and appears whole or not at all.

`chmm` and `cqt_f0` may not import each other, so `cqt_f0/kernel_cache.py` is a verbatim copy of
`chmm/kernel_cache.py`. Edit the one in `chmm`, and copy it over; a test checks that they are equal.
"""

import hashlib
import logging
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.misc.appdirs import user_cache_dir

_FOLDER_NAME = "chmm-kernels"  # with its hyphen, it can never be imported in place of a package
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_KEPT_UNUSED_SECONDS = 30 * 24 * 60 * 60
# The settings of numba that change the code that it makes.
_CODE_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")

logger = logging.getLogger(__name__)


def cached_kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`numba.njit` with these `options` and this cache, for a function at the top level of its module."""
    dispatcher: Any = numba.njit(function, **options)
    folder = _cache_folder()
    has_source = Path(function.__code__.co_filename).is_file()
    if folder and has_source:
        # numba has no public way to give one function another cache, and its settings would change the user's too.
        dispatcher._cache = _KernelCache(function, folder)
    return dispatcher


def _cache_folder() -> Path | None:
    chosen: str = config.CACHE_DIR  # type: ignore[attr-defined]
    if chosen:
        return Path(chosen, _FOLDER_NAME).absolute()
    usual = Path(user_cache_dir(_FOLDER_NAME, appauthor=False))
    return usual if usual.is_absolute() else None  # it is relative for a user who has no home folder


class _KernelCache(NullCache):
    """One kernel's files. numba calls `load_overload` before it compiles a signature, and `save_overload` after."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._folder = folder
        # Read on import, since by the first call the files may no longer be those that are running.
        self._sources = _source_digests(function)

    @property
    def cache_path(self) -> str:
        return str(self._folder)

    def load_overload(self, signature: Any, target_context: Any) -> CompileResult | None:
        target_context.refresh()  # this registers the functions that compiled code links to
        path = self._path(signature, target_context.codegen())
        payload = _read_checked(path)
        if payload is None:
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        _remove_unused(self._folder)
        try:
            _write_checked(self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce()))
        except OSError as error:
            logger.debug("%s will be compiled again next time: %s", self._name, error)

    def _path(self, signature: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = [getattr(config, name, None) for name in _CODE_SETTINGS]
        key = repr((signature, self._sources, processor, versions, settings))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def _source_digests(function: Callable[..., Any]) -> list[str]:
    """Digests of whatever a kernel may take code or constants from.

    That is its own package, this package, and each module that its module imports whole. So a kernel should reach a
    constant of any other package as `module.CONSTANT`.
    """
    sources = [Path(function.__code__.co_filename), Path(__file__).parent]
    own_package = sys.modules[function.__module__.partition(".")[0]]
    sources += map(Path, getattr(own_package, "__path__", []))
    for value in function.__globals__.values():
        file = getattr(value, "__file__", None) if isinstance(value, ModuleType) else None
        if file:
            sources.append(Path(file))
    return sorted({_digest(source) for source in sources})


@cache
def _digest(source: Path) -> str:
    """Of one file, or of all the Python files under a folder."""
    digest = hashlib.sha256()
    for file in sorted(source.rglob("*.py")) if source.is_dir() else [source]:
        if file.is_file():  # an editor's lock may be a link to nothing
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name too, so that sound code under another kernel's name is refused."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _read_checked(path: Path) -> bytes | None:
    """What `_write_checked` wrote, or None if that is absent, unreadable or changed in any way."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return payload if checksum == _checksum(path, payload) else None


def _write_checked(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{os.urandom(8).hex()}.part")
    try:
        temporary.write_bytes(_checksum(path, payload) + payload)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _remove_unused(folder: Path) -> None:
    """Every new version brings new files, so without this the folder would only grow."""
    oldest_kept = time.time() - _KEPT_UNUSED_SECONDS
    with suppress(OSError):  # there is no folder yet, it is not ours, or another process is clearing it too
        for path in folder.iterdir():
            status = path.stat()
            if max(status.st_atime, status.st_mtime) < oldest_kept:
                path.unlink()

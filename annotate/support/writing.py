"""Writes files so that a crash or a full disk never leaves half of one."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from annotate.support.files import require_writable, rescue_path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to. It becomes `path` if the block ends without an error."""
    with _temporary_beside(path) as temporary, _blaming(path):
        yield temporary
        _flush(temporary)
        _put_in_place(temporary, path)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write several files. All are on the disk before any is put in place, and they appear in the order given."""
    with ExitStack() as stack:
        temporaries = {path: stack.enter_context(_temporary_beside(path)) for path in contents}
        for path, temporary in temporaries.items():
            with _blaming(path):
                temporary.write_bytes(contents[path])
                _flush(temporary)
        for path, temporary in temporaries.items():
            with _blaming(path):
                _put_in_place(temporary, path)


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    require_writable(path, overwrite=True)
    folder = path.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    temporary = folder / f".{os.urandom(8).hex()}.part"
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """An error should name the user's file, not the temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _put_in_place(temporary: Path, path: Path) -> None:
    target = path.resolve()  # a link stays a link
    if target.exists() and not _take_over_attributes(temporary, target):
        _copy_into(temporary, target)
        return
    _remove_rescue(target)  # `require_writable` has seen that any such copy is the same as the file
    temporary.replace(target)
    _flush_folder(target.parent)


def _take_over_attributes(temporary: Path, target: Path) -> bool:
    """Give the new file the old one's owner, group and permissions. Returns whether this user is allowed to."""
    old, new = target.stat(), temporary.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(temporary, old.st_uid, old.st_gid)
        except PermissionError:
            return False
    shutil.copystat(target, temporary)
    os.utime(temporary)
    return True


def _copy_into(temporary: Path, target: Path) -> None:
    """Only root may give a file away, so a colleague's file stays theirs only if it is written where it is.

    A crash could leave that half done, so the complete contents lie beside it meanwhile, where `require_whole` looks.
    The file first grows to its new length. A full disk then shows before any of the old contents is touched.
    """
    contents, old, rescue = temporary.read_bytes(), target.stat(), rescue_path(target)
    with suppress(PermissionError):  # whoever can read the file should be able to mend it, and nobody else
        os.chown(temporary, -1, old.st_gid)
    shutil.copymode(target, temporary)
    temporary.replace(rescue)
    _flush_folder(target.parent)
    try:
        with target.open("ab") as file:
            file.write(contents[old.st_size :])
        _flush(target)
    except OSError:
        os.truncate(target, old.st_size)
        _flush(target)
        _remove_rescue(target)
        raise
    with target.open("rb+") as file:
        file.write(contents)
        file.truncate()
    _flush(target)
    _remove_rescue(target)


def _remove_rescue(target: Path) -> None:
    """If a power cut brought the copy back after a later edit, the file would pass for damaged."""
    with suppress(FileNotFoundError):
        rescue_path(target).unlink()
        _flush_folder(target.parent)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Until its folder is on the disk, a power cut can undo a rename, and so change the order of writes."""
    if os.name == "nt" or not os.access(folder, os.R_OK):  # such a folder cannot be opened
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems do not flush folders
            raise
    finally:
        os.close(descriptor)

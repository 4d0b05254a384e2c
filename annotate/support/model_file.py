"""A model is one zip of JSON, arrays and perhaps an ONNX network. Nothing is pickled, and its size is bounded.

The members are `model.json`, a `<name>.npy` for each array, and a `<name>.onnx` for each network.
"""

import hashlib
import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.support.errors import InputError
from annotate.support.files import require_whole, require_writable
from annotate.support.writing import replacing

FORMAT = "chmm-model"
# Version 1 lacks an adapted model's specialists, 2 the centres that choose among them, and 3 forms and onsets.
VERSION = 4
MAX_BYTES = 256 << 20
_HEADER = "model.json"
_ZIP_START = b"PK"
_LONGEST_CAUSE = 120  # characters of the underlying error that are shown
_ENCRYPTED_FLAG = 0x1  # among the flags of a zip's member
_NPY_VERSION = (1, 0)  # what numpy writes for every array of plain numbers

# What bytes that are not a model raise as they are unpacked and parsed.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,  # a member is cut short
    NotImplementedError,  # a member claims a feature or version of zip that Python lacks
    RecursionError,  # the JSON is nested too deeply
    SyntaxError,  # this and the next come from an array's header, which numpy reads as Python
    tokenize.TokenError,
)
# What a value that is absent, or of the wrong type, shape or size, raises in the code that builds a model from it.
_SENSELESS = (LookupError, TypeError, ValueError, OverflowError)


class Contents(NamedTuple):
    """What a model file holds.

    Attributes
    ----------
    header : dict
        The settings, as JSON values.
    arrays : dict
        Numeric arrays by name. An ONNX network is bytes.
    checksum : str
        The SHA-256 of the file that was read, in hexadecimal. Writing ignores it.
    """

    header: dict[str, Any]
    arrays: dict[str, Any]
    checksum: str = ""


def require_model_path(path: Path, *, overwrite: bool) -> None:
    """Refuse a path that may not be written. A model's name may end in anything, so only a model is overwritten."""
    require_writable(path, overwrite=overwrite)
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(_ZIP_START)) != _ZIP_START:
                raise InputError(f"{path}: is not a model, and writing would destroy it; choose another name")


def write(path: Path, contents: Contents, *, overwrite: bool) -> None:
    """Write a model file, whole or not at all. Equal contents make equal files.

    Raises
    ------
    InputError
        If `path` is a folder, or exists and either is no model or `overwrite` is false.
    """
    require_model_path(path, overwrite=overwrite)
    header = {"format": FORMAT, "version": VERSION, **contents.header}
    members = {_HEADER: json.dumps(header, indent=1).encode()}
    for name, array in contents.arrays.items():
        if isinstance(array, bytes):
            members[f"{name}.onnx"] = array
        else:
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, where a bare name would get today's.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    """Read a model file, for a `with` block that builds the model from its contents.

    Only that block can tell whether the values make sense. So a `LookupError`, `TypeError`, `ValueError` or
    `OverflowError` in it is reported as damage to the file. An `InputError` gains the file's name if it lacks it.
    Other errors pass through as they are.

    Raises
    ------
    InputError
        If the file is damaged, too large, or in a newer format.
    """
    try:
        contents = _read(path)
    except InputError:  # a ValueError too, but it already names its cause
        raise
    except _UNREADABLE + _SENSELESS as error:
        raise _damaged(path, error) from error

    try:
        yield contents
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error
    except _SENSELESS as error:
        raise _damaged(path, error) from error
    except AttributeError as error:
        if isinstance(error.obj, bytes):  # the file has a network where an array belongs
            raise _damaged(path, error) from error
        raise


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: is damaged, or not a chmm model ({repr(error)[:_LONGEST_CAUSE]})")


def _read(path: Path) -> Contents:
    require_whole(path)
    with path.open("rb") as file:
        packed = file.read(min(path.stat().st_size, MAX_BYTES))
    members = _unzip(packed, path)

    header = json.loads(members.pop(_HEADER))
    if header["format"] != FORMAT:
        raise ValueError("the header names another format")
    if header["version"] not in range(1, VERSION + 1):
        raise InputError(f"{path}: is in model format {header['version']!r}, not {VERSION}; upgrade chmm to use it")

    arrays = {}
    for name, stored in members.items():
        arrays[Path(name).stem] = stored if name.endswith(".onnx") else _parse_array(stored)
    return Contents(header, arrays, hashlib.sha256(packed).hexdigest())


def _unzip(packed: bytes, path: Path) -> dict[str, bytes]:
    """Each member's bytes by name. No more than `MAX_BYTES` is ever unpacked."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES >> 20} MB for a model")
        return {member.filename: _unzip_member(archive, member) for member in members}


def _unzip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # zipfile unpacks the other methods with no limit on the size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise ValueError("a member is encrypted")
    with archive.open(member) as file:
        # The stated size may be a lie, so it bounds the read. The byte beyond it makes zipfile verify the CRC.
        return file.read(member.file_size + 1)


def _parse_array(stored: bytes) -> np.ndarray:
    _require_whole_array(stored)
    array = np.lib.format.read_array(io.BytesIO(stored), allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError("values that are not finite")
    return array


def _require_whole_array(stored: bytes) -> None:
    """numpy allocates whatever shape a header claims, so damage there would look like a lack of memory."""
    file = io.BytesIO(stored)
    if np.lib.format.read_magic(file) != _NPY_VERSION:
        raise ValueError("an array in an unknown version of numpy's format")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if math.prod(shape) * dtype.itemsize != len(stored) - file.tell():
        raise ValueError("an array whose shape does not fit its size")

"""A model is one zip of JSON, arrays and perhaps an ONNX network. Nothing is pickled, and its size is bounded."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.support.errors import InputError
from annotate.support.files import replacing, require_writable

FORMAT = "chmm-model"
VERSION = 1
MAX_BYTES = 256 << 20
_HEADER = "model.json"


class Contents(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, Any]  # an ONNX network is bytes
    checksum: str = ""


def write(path: Path, contents: Contents, *, overwrite: bool) -> None:
    require_writable(path, overwrite=overwrite)
    members = {_HEADER: json.dumps({"format": FORMAT, "version": VERSION, **contents.header}, indent=1).encode()}
    for name, array in contents.arrays.items():
        if isinstance(array, bytes):
            members[f"{name}.onnx"] = array
        else:
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal models make equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _array(stored: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(stored), allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError("values that are not finite")
    return array


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    """The file's contents. Values that make no sense to the code in the block are reported as damage too."""
    with path.open("rb") as file:
        packed = file.read(min(path.stat().st_size, MAX_BYTES))
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES >> 20} MB for a model")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise ValueError("unknown compression")
            data = {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
        header = json.loads(data.pop(_HEADER))
        if header["format"] != FORMAT or header["version"] != VERSION:
            raise InputError(f"{path}: is in model format {header['version']}, not {VERSION}; upgrade chmm to use it")
        arrays = {
            Path(name).stem: stored if name.endswith(".onnx") else _array(stored) for name, stored in data.items()
        }
        yield Contents(header, arrays, hashlib.sha256(packed).hexdigest())
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, numpy and json share no other base
        raise InputError(f"{path}: is damaged, or not a chmm model ({repr(error)[:120]})") from error

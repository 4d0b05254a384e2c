"""The reader and the writer for each suffix, imported when they are needed."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from annotate.formats.document import Document
from annotate.labels.labelling import Labelling
from annotate.support.errors import InputError
from annotate.support.files import require_writable


class _Kind(NamedTuple):
    reader: str  # as "module:function", within this package
    writer: str | None


_KINDS = {
    ".TextGrid": _Kind("textgrid:read", "textgrid:render"),
    ".eaf": _Kind("elan:read", "elan_writing:render"),
    ".csv": _Kind("table:read", "rows:render_spreadsheet"),
    ".tsv": _Kind("table:read", "rows:render_spreadsheet"),
    ".txt": _Kind("table:read", "audacity:render"),
    ".json": _Kind("json_labels:read", "json_labels:render"),
    ".rttm": _Kind("rttm:read", "rttm:render"),
    ".ctm": _Kind("ctm:read", None),
    ".srt": _Kind("subtitles:read", None),
    ".vtt": _Kind("subtitles:read", None),
    ".cha": _Kind("chat:read", None),
}
_BY_SUFFIX = {suffix.lower(): kind for suffix, kind in _KINDS.items()}
READ_SUFFIXES = frozenset(_BY_SUFFIX)
LABEL_SUFFIXES = READ_SUFFIXES - {".srt", ".vtt", ".cha"}  # in a corpus, those are never taken for the labels
GENERAL_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".json"})  # such a file may hold anything
WRITTEN_SUFFIXES = tuple(suffix for suffix, kind in _KINDS.items() if kind.writer)


def reader(path: Path) -> Callable[[Path, str | None], Document]:
    """A function of the path, and of the encoding to use if the file is not in Unicode."""
    kind = _BY_SUFFIX.get(path.suffix.lower())
    if not kind:
        raise InputError(f"{path}: a label file's name must end in one of {', '.join(_KINDS)}")
    return resolve_name(f"{__package__}.{kind.reader}")


def writer(path: Path) -> Callable[[Labelling, Path], bytes]:
    """A function that gives the file's contents. It takes the path too, since some formats name the recording."""
    kind = _BY_SUFFIX.get(path.suffix.lower())
    if not kind or not kind.writer:
        raise InputError(f"{path}: the name of a label file to write must end in one of {', '.join(WRITTEN_SUFFIXES)}")
    return resolve_name(f"{__package__}.{kind.writer}")


def require_label_path(path: Path, *, overwrite: bool) -> None:
    require_writable(path, overwrite=overwrite)
    writer(path)
